"""Turns options into a toolchain, locked or installed. resolve.py is the way in."""
