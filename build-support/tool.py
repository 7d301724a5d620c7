"""Prints the directory of a locked tool, fetching it if need be: `tool.py COMPONENT [LOCK]`."""

import os
import sys
from pathlib import Path

from provision import REPOSITORY, conda_tree

if __name__ == "__main__":
    sys.path.insert(0, str(REPOSITORY / "src/python"))
    print(conda_tree(Path(sys.prefix).parent, sys.argv[1], *map(Path, sys.argv[2:])), flush=True)
    os._exit(0)
