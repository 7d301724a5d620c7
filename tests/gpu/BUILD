# One architecture where one is enough, since `pants package ::` builds these.
cuda_library(
    name="typed",
    sources=["typed.cu"],
    archs=["compute_80"],
    instantiate={"fill_f32": "fill<float>", "fill_i16": "fill<short>"},
)
cuda_library(name="launches", sources=["launches.cu"], archs=["sm_80", "sm_90", "compute_90"])
cuda_library(name="launchers", sources=["launchers.cu"], archs=["compute_80"], output="shared")

cuda_library(
    name="many_ways",
    sources=["many_ways.cu"],
    archs=["compute_80"],
    instantiate={"add": ["add<float, 1>", "add<int, 1>", "add<int, 2>"]},
    variants={f"by{n}": {"defines": [f"STEP={n}"]} for n in (1, 10)},
)

cuda_library(name="specific", sources=["archs.cu"], archs=["sm_80", "sm_90", "sm_90a"])
cuda_library(name="ptx_only", sources=["archs.cu"], archs=["compute_80"])
cuda_library(name="turing_only", sources=["archs.cu"], archs=["sm_75"])
cuda_library(name="ready_made", sources=["ready_made.ptx"], archs=["sm_80", "compute_80"])

python_sources(name="suite", sources=["*.py"])

# Takes CuPy, NumPy, PyTorch and JAX from the machine that runs it.
pex_binary(
    name="tests",
    entry_point="main.py",
    dependencies=[":suite"],
    inherit_path="fallback",
    shebang="/usr/bin/env python3",
)
