"""One file for each kind of GPU code: its compilers, its architectures and its device link."""
