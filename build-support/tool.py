"""Prints the directory of a tool in 3rdparty/locks/tools.toml, fetching it if need be."""

import os
import sys
from pathlib import Path

from provision import REPOSITORY, conda_tree

if __name__ == "__main__":
    sys.path.insert(0, str(REPOSITORY / "src/python"))
    print(conda_tree(Path(sys.prefix).parent, sys.argv[1]), flush=True)
    os._exit(0)
