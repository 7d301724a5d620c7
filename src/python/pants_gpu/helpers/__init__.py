"""The awk and shell programs that steps run, each a file here. test_helpers.py runs them.

A step carries a program's text in its command, so it needs no other input. Lines that are only a
comment are left out, and rewording one changes no cache key.
"""

from __future__ import annotations

import re
from pathlib import Path

PROGRAMS = {
    path.name: re.sub(r"(?m)^ *(#(?!!).*)?\n", "", path.read_text("utf-8"))
    for path in sorted(Path(__file__).parent.iterdir())
    if path.suffix in (".awk", ".sh")
}
