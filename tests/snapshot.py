"""Compares text with a file in tests/snapshots/. `UPDATE_SNAPSHOTS=1` rewrites the files."""

import os
from pathlib import Path

SNAPSHOTS = Path(__file__).with_name("snapshots")


def assert_snapshot(name, text):
    path = SNAPSHOTS / name
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text)
    assert text == path.read_text(), "If the change is meant, run with UPDATE_SNAPSHOTS=1."
