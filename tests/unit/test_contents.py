import json

import pytest

from pants_gpu.fetch.contents import CONTENTS, write_contents
from pants_gpu.fetch.download import Network
from pants_gpu.fetch.unpack import leave_enclosing_directory
from pants_gpu.fetch.wheels import choose_wheel
from planning import refusal


def write(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def contents(root, by_package, include_dirs=()):
    wanted = {
        "include_dirs": list(include_dirs),
        "packages": list(by_package),
        "is_installed": True,
    }
    write_contents(root, wanted, by_package)
    return json.loads((root / CONTENTS).read_text())


def test_pkg_config_says_where_headers_are_and_what_to_link(tmp_path):
    files = {
        "include/e3/Eigen/Core": "#include <cuda_fp16.h>\n#include <Eigen/Core>",
        "lib/libe.a": "",
        "lib/libe_malloc.a": "",
        "share/pkgconfig/e.pc": "prefix=/x\ninc=${prefix}/include\nCflags: -I${inc}/e3 -DE=1\nLibs: -le",
    }
    write(tmp_path, {**files, "include/other.h": ""})
    found = contents(tmp_path, {"e": list(files), "other": ["include/other.h"]})
    assert (found["include_dirs"], found["headers"]) == (
        ["include/e3", "include"],
        ["Eigen/", "e3/"],
    )
    assert (found["defines"], found["link"]) == (["E=1"], ["e"])
    assert found["reaching"] == [
        {"headers": ["Eigen/Core", "e3/Eigen/Core"], "outside": ["cuda_fp16.h"]}
    ]


def test_a_package_with_no_headers_offers_those_of_its_family(tmp_path):
    write(tmp_path, {"include/boost/a.hpp": ""})
    assert contents(tmp_path, {"devel": [], "headers": ["include/boost/a.hpp"]})["headers"] == [
        "boost/"
    ]
    assert "`inc`, which is not there. It has: " in refusal(contents, tmp_path, {}, ["inc"])


@pytest.mark.parametrize(
    ("path", "after"),
    [
        ("v-1/include/v.h", "include/v.h"),
        ("include/v.h",) * 2,
        ("v/a.h",) * 2,
        ("v/v/a.h", "v/a.h"),
    ],
)
def test_only_an_enclosing_directory_is_left(tmp_path, path, after):
    write(tmp_path / "tree", {path: ""})
    leave_enclosing_directory(tmp_path / "tree", [], ["v/", "v.h"])
    assert (tmp_path / "tree" / after).exists()


def test_the_newest_wheel_that_the_oldest_machine_can_load_is_chosen(tmp_path):
    names = [
        "a_b-1.0-cp312-cp312-manylinux_2_17_x86_64.whl",
        "a_b-1.0-cp314-cp314t-manylinux_2_17_x86_64.whl",
        "a_b-1.1-cp312-cp312-manylinux_2_34_x86_64.whl",
        "a_b-1.2-cp312-cp312-win_amd64.whl",
        "a_b-2.0rc1-py3-none-any.whl",
        "other-3.0-py3-none-any.whl",
    ]
    write(tmp_path, dict.fromkeys(names, ""))
    network = Network(find_links=[str(tmp_path)])
    assert choose_wheel("A.b", "linux-64", network)[0] == names[0]
    assert "The newest: 1.0, 2.0rc1" in refusal(choose_wheel, "a-b>3", "linux-64", network)
    assert "is not a requirement" in refusal(choose_wheel, "a=b=", "linux-64", network)
