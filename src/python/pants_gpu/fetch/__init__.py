"""Turns pinned sources into verified directory trees in a store.

Nothing here imports Pants: it runs as a subprocess of the plugin, and inside the launchers.
"""
