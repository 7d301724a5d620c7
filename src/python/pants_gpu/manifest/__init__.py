"""A bundle's manifest, and the Python module that is written from it. No Pants here."""
