"""Python's headers, for each version that an extension can be built for."""

from __future__ import annotations

from pants_gpu.plan.dependencies import Dependency, dependency
from pants_gpu.plan.names import mount
from pants_gpu.plan.packages.model import Solve, solve, toolchain, tree
from pants_gpu.plan.settings import PYTHONS

# Its other headers work only after the first of these.
PYTHON_HEADERS = ["Python.h", "patchlevel.h", "pyconfig.h"]


def _solves(version: str, platform: str) -> list[Solve]:
    # The channel also has builds without the GIL, whose ABI is another.
    return [
        solve("cpython" + v, [f"python={v}", f"python_abi * *_cp3{v[2:]}"], ["python"])
        for v in PYTHONS
    ]


CPYTHON = toolchain(
    "cpython",
    "Python",
    "3",
    _solves,
    {
        "cpython" + v: tree("cpython" + v, "the headers of Python " + v, {"keep": ["include/*"]})
        for v in PYTHONS
    },
)


def python_headers(version: str, defines: list[str]) -> Dependency:
    name = "cpython" + version
    return dependency(
        name,
        trees=[name],
        include_dirs=[f"{mount(name)}/include/python{version}"],
        defines=defines,
        undefined=["^_?Py"],
    )
