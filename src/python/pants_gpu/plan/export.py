"""Writes the pkg-config file and the CMake package by which other build systems use a library.

Every path in them is from their own directory, so the packaged folder can be moved.
"""

from __future__ import annotations

from collections.abc import Sequence

# In the folder: files that stand for NVIDIA's libraries in a link, and must never be loaded.
STUBS = "stubs"
# In the folder: the headers from outside the repository that the library's own include.
THIRD_PARTY = "third_party"


def _for_pkg_config(word: str) -> str:
    for special in ["\\", " ", '"', "'", "#"]:
        word = word.replace(special, "\\" + special)
    return word.replace("${", "$\\{")


def _for_cmake(words: Sequence[str], start: str = "") -> list[str]:
    """Each as an item of a list, in a quoted argument."""
    items = []
    for word in words:
        for special in ["\\", '"', "$", ";"]:
            word = word.replace(special, "\\" + special)
        items.append(start + word)
    return items


def _pkg_config(
    name: str, include_dirs: Sequence[str], defines: Sequence[str], flags: Sequence[str]
) -> list[str]:
    compiling = ["-I${prefix}/" + _for_pkg_config(directory) for directory in include_dirs]
    compiling += ["-D" + _for_pkg_config(define) for define in defines]
    linking = [
        "-L${prefix}",
        "-L${prefix}/" + STUBS,
        *(_for_pkg_config(f) for f in ["-l" + name, *flags]),
    ]
    linking += ["-Wl,-rpath,${prefix}", "-Wl,-rpath-link,${prefix}/" + STUBS]
    return [
        "prefix=${pcfiledir}/../..",
        "",
        "Name: " + name,
        "Description: Built by pants-gpu",
        "Version: 0",
        "Cflags: " + " ".join(compiling),
        "Libs: " + " ".join(linking),
    ]


def _cmake(
    name: str, file: str, include_dirs: Sequence[str], defines: Sequence[str], flags: Sequence[str]
) -> list[str]:
    # As link directories, these would be searched at run time too.
    options = ["-L${_root}", "-L${_root}/" + STUBS, "-Wl,-rpath,${_root}"]
    properties = {
        "IMPORTED_LOCATION": ["${_root}/" + file],
        "IMPORTED_NO_SONAME": ["TRUE"],
        "INTERFACE_INCLUDE_DIRECTORIES": ["${_include_dirs}"],
        "INTERFACE_COMPILE_DEFINITIONS": _for_cmake(defines),
        "INTERFACE_LINK_OPTIONS": [*options, "-Wl,-rpath-link,${_root}/" + STUBS],
        # As one item, they keep their order.
        "INTERFACE_LINK_LIBRARIES": [" ".join(_for_cmake(flags))],
    }
    candidates = " ".join(f'"{each}"' for each in _for_cmake(include_dirs, "${_root}/"))
    return [
        f"if(NOT TARGET {name}::{name})",
        '  get_filename_component(_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)',
        "  set(_include_dirs)",
        f"  foreach(_directory {candidates})",
        '    if(IS_DIRECTORY "${_directory}")',
        '      list(APPEND _include_dirs "${_directory}")',
        "    endif()",
        "  endforeach()",
        f"  add_library({name}::{name} {'STATIC' if file.endswith('.a') else 'SHARED'} IMPORTED)",
        f"  set_target_properties({name}::{name} PROPERTIES",
        *(f'    {key} "{";".join(items)}"' for key, items in properties.items()),
        "  )",
        "endif()",
    ]


def package_files(
    name: str, file: str, include_dirs: Sequence[str], defines: Sequence[str], flags: Sequence[str]
) -> dict[str, str]:
    """`flags` follow the library itself in a link."""
    searched = [*include_dirs, THIRD_PARTY]
    return {
        f"lib/pkgconfig/{name}.pc": "\n".join([*_pkg_config(name, searched, defines, flags), ""]),
        f"lib/cmake/{name}/{name}Config.cmake": "\n".join(
            [*_cmake(name, file, searched, defines, flags), ""]
        ),
    }
