"""The awk and shell programs that steps run, and the C that calling.py compiles: a file for each.

A step carries a program's text with it, so it needs no other input. Lines that are only a
comment are left out, and rewording one changes no cache key.
"""

from __future__ import annotations

import re
from pathlib import Path

_COMMENTS = {".awk": "#(?!!)", ".sh": "#(?!!)", ".c": "//", ".cc": "//", ".h": "//"}

PROGRAMS = {
    path.name: re.sub(rf"(?m)^ *({_COMMENTS[path.suffix]}.*)?\n", "", path.read_text("utf-8"))
    for path in sorted(Path(__file__).parent.iterdir())
    if path.suffix in _COMMENTS
}
