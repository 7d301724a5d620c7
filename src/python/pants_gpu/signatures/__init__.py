"""Reads the names and types of kernels and functions from compilers' outputs. No Pants here."""
