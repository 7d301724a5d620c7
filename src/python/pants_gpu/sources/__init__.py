"""Reads users' sources: what they include, their language, their templates. No Pants here."""
