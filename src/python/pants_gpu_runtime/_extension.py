"""Imports an extension: the file for this Python, after the packages and libraries it calls."""

from __future__ import annotations

import ctypes
import json
import os
import re
import sys
from importlib import import_module
from importlib.machinery import ExtensionFileLoader
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from typing import TYPE_CHECKING, Any

from ._shared import in_memory, load_needed

if TYPE_CHECKING:
    from ._manifest import Extension, Host, Import


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version.partition("+")[0])[:3]]


def accepts(wanted: Import, version: str) -> bool:
    if wanted["oldest"]:
        return _release(version) >= _release(wanted["oldest"])
    return _release(version) == _release(wanted["version"])


def _choose_file(name: str, extension: Extension) -> str:
    files, oldest = extension["files"], extension["oldest_python"]
    running = "{}.{}".format(*sys.version_info) + ("t" if "t" in sys.abiflags else "")
    is_limited = not running.endswith("t") and _release(running) >= _release(oldest)
    for key in (running, "any", *(["abi3"] if is_limited else [])):
        if key in files:
            return files[key]
    built = f"{oldest} or later" if "abi3" in files else " and ".join(files)
    raise ImportError(
        f"{name} was built for Python {built}, and this is Python {running}. "
        "Use that Python, or change the target's `python_versions`."
    )


def _import(name: str, wanted: Import) -> None:
    title = wanted["title"]
    version = f"{wanted['oldest']} or later" if wanted["oldest"] else wanted["version"]
    built = f"{name} was built for {title} {version}"
    if wanted["name"] not in sys.modules and not find_spec(wanted["name"]):
        raise ImportError(f"{built}, and none is installed. Add the requirement {wanted['name']}.")
    package = import_module(wanted["name"])
    found, fix = str(package.__version__), "Install that one, or lock this one and build again."
    if not accepts(wanted, found):
        raise ImportError(f"{built}, and this is {title} {found}. {fix}")
    cuda = wanted["cuda"] and package.version.cuda
    if _release(cuda or "")[:1] != _release(wanted["cuda"])[:1]:
        has = f"CUDA {cuda}" if cuda else "no CUDA"
        raise ImportError(
            f"{built} with CUDA {wanted['cuda']}, and this is {title} {found} with {has}. {fix}"
        )


def _become(name: str, own_name: str, path: str) -> None:
    """Python looks for the function that the last part of a name calls for."""
    full = name if name.rpartition(".")[2] == own_name else f"{name}.{own_name}"
    loader = ExtensionFileLoader(full, path)
    spec = spec_from_file_location(full, path, loader=loader)
    assert spec
    sys.modules[name] = sys.modules[full] = module = module_from_spec(spec)
    loader.exec_module(module)
    for inner in [each for each in sys.modules if each.startswith(full + ".")]:
        sys.modules[name + inner.removeprefix(full)] = sys.modules[inner]


def load(namespace: dict[str, Any], data: str) -> None:
    """What a generated module calls. A module that the extension defines then takes its place."""
    name, home = namespace["__name__"], os.path.dirname(namespace["__file__"])
    # The module is a package where the extension's files are beside it.
    is_beside = "__path__" in namespace
    home = os.path.dirname(home) if is_beside else home

    def read(file: str, directory: str = data) -> bytes:
        content: bytes = namespace["__loader__"].get_data(os.path.join(home, directory, file))
        return content

    host: Host = json.loads(read("manifest.json"))["host"]
    extension = host["extension"]
    file = _choose_file(name, extension)
    for wanted in extension["imports"]:
        _import(name, wanted)
    directory = "" if is_beside else data
    path = os.path.join(home, directory, file)
    try:
        for need in host["needs"]:
            load_needed(name, need, read)
        path = path if os.path.isfile(path) else in_memory(file, read(file, directory))
        if not extension["module"]:
            ctypes.CDLL(path)
            return
    except (OSError, RuntimeError) as error:
        raise ImportError(str(error)) from None
    _become(name, extension["module"], path)
