cuda_library(name="many_kernels", sources=["many.cu"], archs=["compute_80"])
cuda_library(
    name="structs",
    sources=["structs.cu"],
    archs=["compute_80"],
    instantiate={"axpy": ["axpy<float>", "axpy<double>"]},
)
cuda_library(name="launchers", sources=["launchers.cu"], archs=["compute_80"], output="shared")
cuda_library(name="plain_c", sources=["sum.c"], output="shared")

python_sources(name="speed", sources=["speed/*.py"])

pex_binary(
    name="benchmark",
    entry_point="speed.main",
    dependencies=[":speed", ":many_kernels"],
    inherit_path="fallback",
    shebang="/usr/bin/env python3",
)
