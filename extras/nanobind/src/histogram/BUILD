cuda_library(name="native", output="extension", python_versions=["abi3"])

python_sources()

pex_binary(name="main", entry_point="main.py")
