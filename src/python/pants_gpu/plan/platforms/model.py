"""The shape that every platform has, and what a build tool hands over to get a plan."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypedDict

from pants_gpu.plan.dependencies import Dependency
from pants_gpu.plan.model import Arch, Compiler, Job, Tool, Toolkit, Unit, Work
from pants_gpu.plan.settings import Settings


class Library(TypedDict):
    settings: Settings
    units: list[Unit]
    # Its own, as the user spelled them. If it has none, it takes those of the target.
    archs: list[str]


class Extension(TypedDict):
    """What a build tool knows of the Python that an extension is for."""

    # The last part of its dotted name.
    module: str
    # As `uname -m` has it.
    machine: str
    # The repository's interpreter constraints, and the versions that they allow.
    constraints: str
    allowed_pythons: list[str]


class Request(TypedDict):
    """All that a plan is made from."""

    # A key of PLATFORMS.
    platform: str
    # The target's address, for messages, and its name, for files.
    label: str
    name: str
    # The target, then each library that it links.
    libraries: list[Library]
    # As the user spelled them.
    archs: list[str]
    toolkit: Toolkit
    # How this build tool's user chooses a toolkit. {} is the version.
    version_setting: str
    # Where an archive's users find its headers.
    include_dirs: list[str]
    # The macros that they are given.
    public_defines: list[str]
    # Whether no source uses the toolkit, so that GCC alone can build it.
    host_only: bool
    extension: Extension | None
    # What only the link takes.
    linked: list[Dependency]


class Platform(TypedDict):
    # The manifest's `platform`.
    name: str
    # The target type that builds for it.
    alias: str
    # The scope of the toolchain that gives its `Toolkit`, or an empty string if it needs none.
    toolchain: str
    # The first also takes the headers that templates are instantiated in.
    compilers: list[Compiler]
    default_archs: list[str]
    # Checks a request, and gives its architectures in order.
    archs: Callable[[Request], list[Arch]]
    # The manifest's `toolkit`.
    release: Callable[[Request], str]
    # What a library's sources are compiled and linked against.
    dependencies: Callable[[Request, Settings], list[Dependency]]
    # What a host link takes after those.
    runtime: Callable[[Request], list[Dependency]]
    # The trees that can stand for others in a request that is `host_only`.
    host_trees: dict[str, str]
    # Gives one of NVIDIA's libraries, for a source that includes it.
    library: Callable[[Toolkit, str], Dependency] | None
    # Links the device code of all that was compiled, and of ready-made archives. It takes the
    # target's name and job, and its result stands in place of what it took.
    link: Callable[[str, Job, Work, list[Unit]], Work]
    # Whether an archive of it holds its images as data, where another's holds code.
    embeds: bool
    demangler: Tool | None
    disassembler: Tool | None
