python_sources()

pex_binary(
    name="main",
    entry_point="main.py",
    inherit_path="fallback",
    shebang="/usr/bin/env python3",
)
