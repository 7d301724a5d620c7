"""What each option of a compiler is for: one table for each compiler, which flags.py reads."""
