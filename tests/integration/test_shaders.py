"""`shader_library`: SPIR-V that runs on a software driver, and Metal."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from harness import CHECKOUT, output, tool

EMPTY = "#version 450\nvoid main() {}\n"
RAYS = "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}"
MESH = "#version 460\n#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 1) in;\n"
STAGES = {
    **dict.fromkeys(["vert", "frag", "comp"], EMPTY),
    **dict.fromkeys(["rgen", "rint", "rahit", "rchit", "rmiss", "rcall"], RAYS),
    "geom": "#version 450\nlayout(points) in; layout(points, max_vertices = 1) out; void main() {}",
    "tesc": "#version 450\nlayout(vertices = 3) out; void main() {}",
    "tese": "#version 450\nlayout(triangles) in; void main() {}",
    "mesh": MESH + "layout(points, max_vertices = 1, max_primitives = 1) out; void main() {}",
    "task": MESH + "void main() { EmitMeshTasksEXT(1, 1, 1); }",
}


def shaders(repo, directory="src.s/s"):
    return {shader["name"]: shader for shader in repo.manifest(directory)["shaders"]}


def test_a_packaged_program_runs_its_shaders_on_lavapipe(repo):
    for directory in ("cuda/shaders", "cuda/common", "python/examples"):
        shutil.copytree(CHECKOUT / "src" / directory, repo.root / "src" / Path(directory).name)
    before = set(repo.root.glob("src/**/*"))
    repo.run("--build-patterns=['BUILD']", "package", "src/examples:vulkan")
    assert set(repo.root.glob("src/**/*")) == before
    mesa = tool("lavapipe")
    driver = repo.root / "lavapipe.json"
    driver.write_text(
        '{"file_format_version": "1.0.1", "ICD": {"api_version": "1.3.0", '
        f'"library_path": "{mesa}/lib/libvulkan_lvp.so"}}}}'
    )
    environment = {
        **os.environ,
        "VK_DRIVER_FILES": str(driver),
        "LD_LIBRARY_PATH": f"{mesa}/lib",
        "WGPU_BACKEND_TYPE": "Vulkan",
    }
    printed = output(sys.executable, repo.root / "dist/src.examples/vulkan.pex", env=environment)
    assert [line.split(":")[0] for line in printed.splitlines()] == [
        f"{name} matches NumPy" for name in ("smoothen", "sum", "matmul")
    ]


def test_every_stage_builds_however_it_is_named(repo):
    repo.write({f"src/s/x.{stage}": text for stage, text in STAGES.items()})
    repo.write(
        {
            "src/s/BUILD": "shader_library(target_env='vulkan1.3')",
            "src/s/pixel.frag.hlsl": "float4 main() : SV_Target { return 1; }",
            "src/s/é pragma.glsl": "\ufeff#version 450\r\n#pragma shader_stage(vertex)\r\n"
            '#include "header.glsl"\r\nvoid main() { helper(); }\r\n'.encode(),
            "src/s/header.glsl": "\ufeffvoid helper() {}\r\n".encode(),
        }
    )
    repo.run("package", "src/s")
    found = {name: s["entry_points"][0]["stage"] for name, s in shaders(repo).items()}
    assert found == {**{f"x_{s}": s for s in STAGES}, "pixel": "frag", "pragma": "vert"}


def test_an_optimised_shader_keeps_its_names_in_each_variant(repo):
    repo.write(
        {
            "src/s/BUILD": """\
                shader_library(defines=parametrize(small=["N=8"], large=["N=64"]),
                               target_env=parametrize(old="vulkan1.0", new="vulkan1.3"))
                """,
            "src/s/blur.comp": """\
                #version 450
                layout(local_size_x = N, local_size_y = 2) in;
                layout(set = 1, binding = 3) buffer Out { vec4 v[]; } destination;
                layout(binding = 0) uniform Settings { float gain; };
                layout(binding = 1) uniform sampler2D pictures[2];
                layout(binding = 2, rgba8) uniform image2D unused;
                void main() { destination.v[0] = gain * texture(pictures[1], vec2(0)); }
                """,
        }
    )
    repo.run("export-codegen", "::")
    code = (
        "from s import s_large_new as a, s_small_old as b\n"
        "print(a.blur.workgroup_size, b.blur.workgroup_size, a.blur.entry_points)\n"
        "print(a.blur.bindings == b.blur.bindings, b'destination' in a.blur.code, a.blur.code[:4])\n"
        "for name, binding in a.blur.bindings.items(): print(name, *binding)"
    )
    assert output(sys.executable, "-c", code, cwd=repo.root / "dist/codegen/src").splitlines() == [
        "(64, 2, 1) (8, 2, 1) {'main': 'comp'}",
        "True False b'\\x03\\x02#\\x07'",
        "Settings 0 0 uniform_buffer",
        "pictures 0 1 combined_image_sampler",
        "unused 0 2 storage_image",
        "destination 1 3 storage_buffer",
    ]


SUBGROUP = """\
    #version 450
    #extension GL_KHR_shader_subgroup_arithmetic : require
    void main() { subgroupAdd(1); }
    """


@pytest.mark.parametrize(
    "fields, name, text, words",
    [
        ("", "a.comp", SUBGROUP, ["src/s/a.comp:3", "vulkan1.0", "`target_env`"]),
        ("", "a.glsl", EMPTY, ["src/s/a.glsl", "a.comp.glsl", "shader_stage"]),
        ("", "a.comp", '#version 450\n#include "gone.h"\n', ["src/s/a.comp:2", "`gone.h`"]),
        ("target_env='vulkan9'", "a.comp", EMPTY, ["src/s:s", "vulkan1.4"]),
        ("sources=['*.hip']", "a.hip", "", ["src/s/a.hip", "hip_library"]),
    ],
)
def test_bad_input_names_the_file_and_the_fix(repo, fields, name, text, words):
    repo.write({"src/s/BUILD": f"shader_library({fields})", f"src/s/{name}": text})
    message = repo.fail("package", "src/s")
    assert [word for word in words if word not in message] == [], message


METAL = {
    "src/s/BUILD": "shader_library(metal_std='metal3.1', macos_version_min='14.0', defines=['N=1'])",
    "src/s/a.metal": '#include "h.h"',
    "src/s/b.metal": "// b",
    "src/s/h.h": "// h",
}
# Stands in for Apple's compiler. Each output records its command, then its inputs.
XCRUN = """\
#!/bin/sh
[ "$4" = --version ] && echo "Apple metal version {version}" && exit
for output; do :; done
{{ echo "$@"; for word; do case $word in [0-9]*.air|*.metal) cat "$word"; echo;; esac; done; }} > out
mv out "$output"
"""


@pytest.mark.skipif(bool(shutil.which("xcrun")), reason="This machine has the real xcrun.")
def test_without_a_mac_metal_is_skipped_unless_asked_for(repo):
    repo.write(METAL)
    assert repo.run("package", "::").stderr.count("Skipping its Metal sources") == 1
    for spec in ("src/s", "src/s:s", "src/s/a.metal"):
        assert "Build it on a Mac" in repo.fail("package", spec)


def test_metal_sources_compile_apart_and_link_together(repo, tmp_path):
    def build(version):
        (tmp_path / "xcrun").write_text(XCRUN.format(version=version))
        (tmp_path / "xcrun").chmod(0o755)
        return repo.run(
            "package", "src/s", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        ).sources

    repo.write(METAL)
    build(1)
    command = (
        "-sdk macosx metal -c -std=metal3.1 -mmacosx-version-min=14.0 -DN=1 src/s/{} -o unit.air"
    )
    assert [line for line in repo.dist("src.s/s")["s.metallib"].decode().splitlines() if line] == [
        "-sdk macosx metallib 0.air 1.air -o unit.metallib",
        *(command.format("a.metal"), '#include "h.h"', command.format("b.metal"), "// b"),
    ]
    repo.write({"src/s/h.h": "// edited"})
    assert build(1) == {"a.metal"}
    assert build(2) == {"a.metal", "b.metal", "Metal library"}
