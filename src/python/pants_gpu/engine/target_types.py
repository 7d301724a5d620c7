"""The fields that libraries and programs share. To the engine, a program is one more library."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Optional

from pants.engine.addresses import Address
from pants.engine.fs import GlobMatchErrorBehavior
from pants.engine.target import (
    COMMON_TARGET_FIELDS,
    BoolField,
    Dependencies,
    Field,
    IntField,
    InvalidFieldException,
    MultipleSourcesField,
    StringField,
    StringSequenceField,
    Target,
)
from pants.util.frozendict import FrozenDict

from pants_gpu.compat import EnvironmentField
from pants_gpu.errors import raised_as
from pants_gpu.plan.flags import given_for
from pants_gpu.plan.options.clang import HIP_LANGUAGE
from pants_gpu.plan.options.nvcc import NVCC_OPTIONS
from pants_gpu.plan.packages.nvidia import NVIDIA_LIBRARIES
from pants_gpu.plan.settings import PYTHONS, check_include_dir, check_python_module
from pants_gpu.plan.variants import check_instantiate, checked_variants
from pants_gpu.reports.usage import BUDGETS
from pants_gpu.sources.includes import join

HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc")


def globs(*suffixes: str) -> tuple[str, ...]:
    return tuple(f"*{suffix}" for suffix in suffixes)


class LibrarySourcesField(MultipleSourcesField):
    # The endings of the files that are compiled. Any other file can only be included.
    compiled_suffixes: ClassVar[tuple[str, ...]]
    outputs_keep_suffix: ClassVar[bool] = False
    # The alias of the libraries that it can link.
    family: ClassVar[str]
    is_program: ClassVar[bool] = False
    # As its `Platform` has it.
    embeds: ClassVar[bool] = False
    # All of a library's code may come from its dependencies.
    default_glob_match_error_behavior = GlobMatchErrorBehavior.ignore

    def compiled(self, paths: Iterable[str]) -> list[str]:
        return sorted(path for path in paths if path.endswith(self.compiled_suffixes))


class LibraryDependenciesField(Dependencies):
    pass


class DefinesField(StringSequenceField):
    alias = "defines"
    help = "Macros for this target's own sources, each `NAME` or `NAME=value`."


class PublicDefinesField(StringSequenceField):
    alias = "public_defines"
    help = "Macros for this target's sources, and for those of all that depend on it."


class HostFlagsField(StringSequenceField):
    alias = "host_flags"
    help = "More arguments for the compiler of host code, one word each, such as `-fopenmp`."


class LinkFlagsField(StringSequenceField):
    alias = "link_flags"
    help = (
        "More arguments for g++ when it links this target, or one that links this one. With "
        "`-lstdc++`, the result uses the C++ runtime of the machine that runs it."
    )


class IncludeDirsField(StringSequenceField):
    alias = "include_dirs"
    help = (
        "Directories to search for includes, relative to the BUILD file. Targets that depend on "
        "this one search them too. The source root and the build root are always searched, last."
    )

    @classmethod
    def compute_value(
        cls, raw_value: Optional[Iterable[str]], address: Address
    ) -> Optional[tuple[str, ...]]:
        value = super().compute_value(raw_value, address)
        for directory in value or ():
            with raised_as(InvalidFieldException):
                check_include_dir(str(address), address.spec_path, directory)
        return value


class FlagsField(StringSequenceField):
    alias = "flags"
    help = "More arguments for the compiler, one word each. Those that have a field are refused."


class OptimizationField(StringField):
    alias = "optimization"
    default = "speed"
    help = "`speed`, `size` or `none`. nvcc has no mode for size, and treats it as `speed`."


class DebugInfoField(StringField):
    alias = "debug_info"
    default = "none"
    help = "`none`; `lines`, for profilers and sanitizers; or `full`, for debuggers."


class WarningsAsErrorsField(BoolField):
    alias = "warnings_as_errors"
    default = False
    help = "Whether a compiler warning fails the build."


class PythonModuleField(StringField):
    alias = "python_module"
    help = (
        "The dotted name to import this library by. The default is the directory under its source "
        "root, then the target's name, then the value of each `parametrize`d field."
    )

    @classmethod
    def compute_value(cls, raw_value: Optional[str], address: Address) -> Optional[str]:
        value = super().compute_value(raw_value, address)
        if value is not None:
            with raised_as(InvalidFieldException):
                check_python_module(str(address), value)
        return value


class ArchsField(StringSequenceField):
    alias = "archs"


class StdField(StringField):
    alias = "std"
    help = (
        "The C++ standard: `c++11`, `c++14`, `c++17` or `c++20`. The default is `c++17`, or in an "
        "extension what its PyTorch asks for."
    )


class FastMathField(BoolField):
    alias = "fast_math"
    default = False
    help = "Whether to trade the accuracy of floating-point functions for speed."


class MaxRegistersField(IntField):
    alias = "max_registers"
    help = "The most registers that a thread may use, from 16 to 255."


def _frozen(value: Any) -> Any:
    if isinstance(value, Mapping):
        return FrozenDict({key: _frozen(each) for key, each in value.items()})
    return tuple(map(_frozen, value)) if isinstance(value, (list, tuple)) else value


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, (list, tuple)) else value


class InstantiateField(Field):
    alias = "instantiate"
    default: ClassVar[None] = None
    help = (
        "Template kernels to compile, from Python name to C++ name, such as "
        '`{"scale_f32": "scale<float>"}`. A list of C++ names is one function, which picks among '
        "them."
    )

    @classmethod
    def compute_value(cls, raw_value: Optional[dict[str, Any]], address: Address) -> Any:
        value = super().compute_value(raw_value, address)
        if value is not None:
            with raised_as(InvalidFieldException):
                check_instantiate(str(address), _plain(value))
        return _frozen(value)


class VariantsField(Field):
    alias = "variants"
    default: ClassVar[None] = None
    help = (
        "Builds one source many times. It maps each build's name to its `source` and `defines`, "
        "and for shaders its `optimization` and `target_env`. A source that has variants is built "
        "only as those."
    )

    @classmethod
    def compute_value(cls, raw_value: Optional[dict[str, dict[str, Any]]], address: Address) -> Any:
        value = super().compute_value(raw_value, address)
        if value is not None:
            with raised_as(InvalidFieldException):
                checked_variants(str(address), _plain(value), ["optimization", "target_env"])
        return _frozen(value)


class HeavyField(BoolField):
    alias = "heavy"
    default = False
    help = "Whether its sources take much memory to compile. See `[gpu].max_heavy_compiles`."


class BudgetsField(Field):
    alias = "budgets"
    default: ClassVar[None] = None
    help = (
        "The most that any kernel may use, or else `check` fails, such as "
        '`{"registers": 64, "spill_bytes": 0}`. The others are `stack_bytes` and `shared_bytes`.'
    )

    @classmethod
    def compute_value(
        cls, raw_value: Optional[dict[str, int]], address: Address
    ) -> Optional[FrozenDict[str, int]]:
        value = super().compute_value(raw_value, address)
        if value is None:
            return None
        if not isinstance(value, Mapping) or not all(
            name in BUDGETS and type(limit) is int and limit >= 0 for name, limit in value.items()
        ):
            raise InvalidFieldException(
                f"{address} has `{cls.alias}` set to {value!r}. Map any of {', '.join(BUDGETS)} "
                "to a number, 0 or more."
            )
        return FrozenDict(value)


class OutputField(StringField):
    alias = "output"
    default = "kernels"
    help = (
        '`kernels` is device code only. `shared` is a library with host code, whose `extern "C"` '
        "functions Python can call. `static` is an archive for other build systems to link. "
        "`extension` is a Python extension, such as PyTorch's, pybind11's or nanobind's."
    )


class PythonVersionsField(StringSequenceField):
    alias = "python_versions"
    help = (
        f"The Pythons to build an extension for: any of {', '.join(f'`{v}`' for v in PYTHONS)}, or "
        "`abi3` for one file on the stable ABI. The default is those that "
        "`[python].interpreter_constraints` allows, if there are no more than three."
    )


class RdcField(BoolField):
    alias = "rdc"
    default = False
    help = (
        "Whether device functions and variables may cross sources. The library is then "
        "device-linked with each of its dependencies that sets this too."
    )


class LibrariesField(StringSequenceField):
    alias = "libraries"
    help = (
        "NVIDIA's libraries to link statically, or that no include shows: "
        f"{', '.join(f'`{name}`' for name in NVIDIA_LIBRARIES)}."
    )


class LinkageField(StringField):
    alias = "linkage"
    default = "dynamic"
    help = (
        "How `libraries` are linked: `dynamic` or `static`. Unless it is listed, cudart is static."
    )


LIBRARY_FIELDS = (
    *COMMON_TARGET_FIELDS,
    EnvironmentField,
    LibraryDependenciesField,
    DefinesField,
    PublicDefinesField,
    IncludeDirsField,
    FlagsField,
    OptimizationField,
    DebugInfoField,
    WarningsAsErrorsField,
    PythonModuleField,
    VariantsField,
)
CPP_FIELDS = (
    *(StdField, FastMathField, MaxRegistersField, InstantiateField),
    *(OutputField, RdcField, LibrariesField, LinkageField, HeavyField, BudgetsField),
    *(HostFlagsField, LinkFlagsField, PythonVersionsField),
)
# Those that a program lacks.
LIBRARY_ONLY_FIELDS = (
    PublicDefinesField,
    PythonModuleField,
    InstantiateField,
    OutputField,
    PythonVersionsField,
    BudgetsField,
    VariantsField,
)


def output_of(target: Target) -> str:
    return (
        "program" if target[LibrarySourcesField].is_program else str(target.get(OutputField).value)
    )


def output_name(address: Address) -> str:
    """A program that is generated for a source is named after that."""
    if address.is_file_target:
        return re.sub(r"(\.hip)?\.\w+$", "", posixpath.basename(address.filename))
    return address.target_name


def include_dirs(target: Target) -> list[str]:
    """From the build root."""
    directories = target.get(IncludeDirsField).value or ()
    return [join(target.address.spec_path, directory) for directory in directories]


def plain_fields(target: Target) -> dict[str, object]:
    """A target's fields as the plain values that plans take."""
    values: dict[str, object] = {"is_program": target[LibrarySourcesField].is_program}
    for field in target.field_values.values():
        if isinstance(field, StringSequenceField):
            values[field.alias] = list(field.value or ())
        else:
            values[field.alias] = _plain(field.value)
    return values


def from_flags(target: Target, stage: str) -> list[str]:
    """The `macros`, `includes` or `language` of its `flags`. Each compiler spells them as nvcc."""
    return given_for(stage, target.get(FlagsField).value or (), [HIP_LANGUAGE, *NVCC_OPTIONS])
