"""Text for people and editors: compilers' messages, resource use, listings. No Pants here."""
