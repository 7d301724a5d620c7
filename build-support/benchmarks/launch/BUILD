cuda_library(name="many_kernels", sources=["many.cu"], archs=["compute_80"])

python_sources(name="speed", sources=["speed/*.py"])

pex_binary(
    name="benchmark",
    entry_point="speed.main",
    dependencies=[":speed", ":many_kernels"],
    inherit_path="fallback",
    shebang="/usr/bin/env python3",
)
