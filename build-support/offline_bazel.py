"""Lets Bazel run with no registry. Its built-in module asks for others, and gets empty ones."""

from __future__ import annotations

import re
import shlex
from pathlib import Path

_PUBLIC = 'package(default_visibility = ["//visibility:public"])\n'
# All that Bazel loads from them in order to find a toolchain.
_STAND_INS = {
    "platforms": {
        "host/BUILD.bazel": _PUBLIC + 'platform(name = "host")',
        "host/constraints.bzl": "HOST_CONSTRAINTS = []",
        "os/BUILD.bazel": _PUBLIC
        + 'constraint_setting(name = "os")\n'
        + 'constraint_value(name = "windows", constraint_setting = ":os")',
    },
    "rules_shell": {
        "shell/BUILD.bazel": "",
        "shell/sh_binary.bzl": "def sh_binary(**_):\n    pass",
    },
}


def write_bazelrc(home: Path, tree: Path) -> None:
    (install,) = tree.glob("share/bazel/install/*/embedded_tools")
    (home / "registry").mkdir()
    startup = [f"--install_base={install.parent}", f"--server_javabase={tree / 'lib/jvm'}"]
    common = [f"--registry=file://{home / 'registry'}", "--repository_disable_download"]
    common += ["--lockfile_mode=off", "--incompatible_autoload_externally="]
    module = (install / "MODULE.bazel").read_text()
    for name in re.findall(r'bazel_dep\(name = "(.*?)"(?!.*repo_name = None)', module):
        files = {"MODULE.bazel": f'module(name = "{name}")', **_STAND_INS.get(name, {})}
        for path, text in files.items():
            (home / name / path).parent.mkdir(parents=True, exist_ok=True)
            (home / name / path).write_text(text)
        common.append(f"--override_module={name}={home / name}")
    lines = [f"startup {shlex.join(startup)}", f"common {shlex.join(common)}"]
    (home / "bazelrc").write_text("\n".join(lines))
