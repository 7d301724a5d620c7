"""After a failed build, looks for what would supply each missing header and undefined symbol."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from glob import escape

from pants.engine.addresses import Address
from pants.engine.fs import PathGlobs
from pants.engine.rules import Rule, collect_rules
from pants.engine.target import Target
from pants.engine.unions import UnionMembership

from pants_gpu.compat import get_digest_contents, implicitly, path_globs_to_digest, rule
from pants_gpu.engine.backend import platform_for
from pants_gpu.engine.inference import LibraryIndex
from pants_gpu.engine.requirements import NativeRequirementTarget, RequirementIndex
from pants_gpu.engine.steps import files_by_path, read_file
from pants_gpu.engine.target_types import output_of
from pants_gpu.engine.third_party import contents_of, supply
from pants_gpu.errors import GpuBuildError
from pants_gpu.plan.packages.cpython import PYTHON_HEADERS
from pants_gpu.plan.packages.nvidia import NVIDIA_LIBRARIES
from pants_gpu.plan.registry import PLATFORMS, PYTHON_LIBRARIES
from pants_gpu.reports.diagnostics import missing_headers, undefined_symbols
from pants_gpu.signatures.elf import defined_symbols, open_elf
from pants_gpu.sources.definitions import defined_functions
from pants_gpu.sources.languages import C_FAMILY_SUFFIXES
from pants_gpu.sources.system_headers import is_in_gpu_toolkit, is_in_toolchain
from pants_gpu.sources.third_party import nvidia_library_with, remedy_for
from pants_gpu.toolchain.resolve import ToolRequest, find_tool
from pants_gpu.toolchain.trees import fetch_tree

_MOST_SYMBOLS = 8
_OF_OTHER_SYSTEMS = re.compile(
    r"(?i)(windows|windowsx|winsock2?|io|conio|direct|tchar|intrin|process|d3d\w+)\.h|mach/.*|sys/sysctl\.h"
)


@dataclass(frozen=True)
class AdviceRequest:
    target: Target
    # What the compilers said.
    text: str


@dataclass(frozen=True)
class Advice:
    paragraphs: tuple[str, ...]


async def _in_the_repository(target: Target, header: str, index: LibraryIndex) -> str | None:
    if header.startswith("/") or ".." in header.split("/"):
        return None
    found = await files_by_path(await path_globs_to_digest(PathGlobs([f"**/{escape(header)}"])))
    if not found:
        return None
    here = target.address.spec_path
    path = max(found, key=lambda path: len(posixpath.commonpath([path, here])))
    directory = path.removesuffix(header) or "."
    if owners := [address for address in index.owners.get(path, ()) if address in index.libraries]:
        owner = target.address if target.address in owners else owners[0]
        relative = posixpath.relpath(directory, owner.spec_path or ".")
        return f"`{header}` may be {path}. Add `{relative}` to the `include_dirs` of {owner}."
    above = [a for a in index.libraries if path.startswith(posixpath.join(a.spec_path, ""))]
    owner = max(
        above, key=lambda a: (len(a.spec_path), a == target.address), default=target.address
    )
    home = owner.spec_path if above else posixpath.dirname(path)
    return (
        f"`{header}` may be {path}, which no target owns. Put it in the `sources` of "
        f"{owner if above else f'a library in {home}'}, with "
        f"`{posixpath.relpath(directory, home or '.')}` in its `include_dirs`."
    )


async def _for_header(
    target: Target, header: str, platform: str, index: LibraryIndex, requirements: RequirementIndex
) -> str:
    library, is_cpp = nvidia_library_with(header), platform != "shader"
    for address in requirements.offering(header) if is_cpp else ():
        return (
            f"{address} should have `{header}`. Check the name, that target's `include_dirs`, and "
            f"that {target.address} does not exclude it. If a header of another requirement "
            f"includes it, add {address} to `dependencies`."
        )
    if is_cpp and (library or is_in_gpu_toolkit(header)) and not PLATFORMS[platform]["library"]:
        owner = (
            "HIP for AMD's GPUs has no" if header.startswith("hip/") else "Only NVIDIA's GPUs have"
        )
        return f"{owner} `{header}`."
    if is_cpp and library and NVIDIA_LIBRARIES[library]["tree"]:
        found = await find_tool(ToolRequest(NVIDIA_LIBRARIES[library]["tree"]), **implicitly())
        return f"For `{header}`, " + (
            f"add `{library}` to `libraries`, or check the name."
            if found.tool
            else f"{target.address} {found.lack}"
        )
    if is_cpp and is_in_toolchain(header):
        if PLATFORMS[platform]["library"]:
            return f"This release of the toolchain has no `{header}`. Check the name."
        return (
            f"`{header}` is the C or C++ library's, which a HIP source for AMD's GPUs cannot "
            "include. Use it in a `.cc` source."
        )
    if is_cpp and header in PYTHON_HEADERS:
        return (
            f'Only an extension has `{header}`. Set `output="extension"`, or move the source that '
            "reaches it to one."
        )
    if _OF_OTHER_SYSTEMS.fullmatch(header):
        return f"`{header}` is for another operating system. Leave out the source that includes it."
    if local := await _in_the_repository(target, header, index):
        return local
    if is_cpp and (remedy := remedy_for(header)):
        return f"`{header}` is third-party code. {remedy}"
    return (
        f"No target that {target.address} can see provides `{header}`, and the repository has no "
        "such file. Check the name"
        + (", or add a `native_requirement` that has it." if is_cpp else ".")
    )


def _plain_name(symbol: str) -> str:
    """`ns::f<int>(float)` is `f`."""
    bare = symbol.partition("(")[0]
    while (shorter := re.sub(r"<[^<>]*>", "", bare)) != bare:
        bare = shorter
    return re.split(r"::| ", re.sub(r"\[.*|@.*", "", bare))[-1]


async def _first_party(
    names: set[str], index: LibraryIndex
) -> dict[str, list[tuple[Address, str]]]:
    paths = [escape(path) for path in index.owners if path.endswith(C_FAMILY_SUFFIXES)]
    found: dict[str, list[tuple[Address, str]]] = {}
    for file in await get_digest_contents(await path_globs_to_digest(PathGlobs(paths))):
        if any(name.encode() in file.content for name in names):
            for name in names & defined_functions(file.content):
                found.setdefault(name, []).extend((a, file.path) for a in index.owners[file.path])
    return found


async def _third_party(names: set[str], requirements: RequirementIndex) -> dict[str, str]:
    found: dict[str, str] = {}
    for address, each in requirements.requirements.items():
        if not isinstance(each.target, NativeRequirementTarget) or set(found) == names:
            continue
        try:
            supplied = await supply(each, **implicitly())
        except GpuBuildError:
            continue
        tree = (await fetch_tree(supplied.tree)).digest
        files, linked = await files_by_path(tree), " ".join(supplied.read()["link_flags"])
        for library in (await contents_of(tree))["libraries"]:
            is_linked = f"-l:{library['soname'] or posixpath.basename(library['path'])}" in linked
            if library["path"] not in files or (
                each.target.spec() and not is_linked and not library["soname"]
            ):
                continue
            content = await read_file(files[library["path"]])
            wanted = [name for name in names - set(found) if name.encode() in content]
            offered = (
                "\0".join(defined_symbols(open_elf(content))).encode()
                if wanted and library["soname"]
                else content
            )
            for name in wanted:
                if re.search(
                    rb"(^|\0)%s(\0|$)|%d%s"
                    % (re.escape(name.encode()), len(name), re.escape(name.encode())),
                    offered,
                ):
                    fix = (
                        "Add that to `dependencies`"
                        if is_linked
                        else f"Add `{library['name']}` to its `link`"
                    )
                    found[name] = f"lib{library['name']} of {address} defines it. {fix}."
    return found


def _from_target(target: Target, owner: Address, path: str, index: LibraryIndex) -> str:
    if owner not in index.libraries:
        return f"{path} defines it, and no library compiles that. Put it in the `sources` of one."
    other = index.libraries[owner].target
    if owner == target.address:
        return f"{path} defines it. Check that its declaration agrees."
    fixes = [f"Add {owner} to `dependencies`"]
    if kind := {"program": "a program", "extension": "an extension"}.get(output_of(other)):
        fixes = [f"Move that to a library, since {kind} is never linked into another target"]
    elif output_of(other) == "kernels" and output_of(target) != "program":
        fixes.append(
            'give that `output="static"`'
            if output_of(target) != "kernels"
            else "set `rdc=True` on both"
        )
    return f"{path}, of {owner}, defines it. {', and '.join(fixes)}."


@rule
async def advise(
    request: AdviceRequest,
    index: LibraryIndex,
    requirements: RequirementIndex,
    members: UnionMembership,
) -> Advice:
    target = request.target
    platform = (await platform_for(target, members)).platform
    paragraphs = []
    for header in missing_headers(request.text):
        paragraphs.append(await _for_header(target, header, platform, index, requirements))
    symbols = {
        symbol: _plain_name(symbol) for symbol in undefined_symbols(request.text)[:_MOST_SYMBOLS]
    }
    names = set(filter(None, symbols.values())) - {"main"}
    own = await _first_party(names, index) if names else {}
    theirs = await _third_party(names - set(own), requirements) if names - set(own) else {}
    for symbol, name in symbols.items():
        nvidia = [n for n, each in NVIDIA_LIBRARIES.items() if re.match(each["symbols"], name)]
        wheels = [
            each["title"]
            for each in PYTHON_LIBRARIES.values()
            if each["runtime"] and symbol.startswith(tuple(each["runtime"]["demangled"]))
        ]
        if name == "main":
            fix = "A program needs one."
        elif wheels and output_of(target) != "extension":
            fix = f'{wheels[0]} defines it, which only `output="extension"` can call.'
        elif name in own:
            fix = _from_target(target, *min(own[name], key=lambda e: e[0] == target.address), index)
        elif name in theirs:
            fix = theirs[name]
        elif nvidia and PLATFORMS[platform]["library"]:
            fix = f"NVIDIA's {nvidia[-1]} defines it. Add `{nvidia[-1]}` to `libraries`."
        elif re.match("omp_|GOMP_", name):
            fix = "OpenMP's runtime defines it. Add `-fopenmp` to `host_flags`."
        else:
            fix = (
                "No target or requirement seems to define it. Add one that does to `dependencies`."
            )
        paragraphs.append(f"{target.address} lacks `{symbol}`. {fix}")
    return Advice(tuple(paragraphs))


def rules() -> list[Rule]:
    return [*collect_rules()]
