python_sources()

# It takes PyTorch from the machine that runs it.
pex_binary(
    name="main", entry_point="main.py", inherit_path="fallback", dependencies=["!!3rdparty:torch"]
)
