"""Guesses from its text which functions a C, C++ or CUDA source defines.

It serves `tailor` and the advice after a failed link. No build depends on it.
"""

from __future__ import annotations

import re

from pants_gpu.sources.includes import strip_comments

# A name, its parameters, and the opening of a body. The bounds keep the search linear.
_DEFINITION = re.compile(
    r"\b([A-Za-z_]\w{0,200})\s{0,99}\((?:[^;{}()]|\([^;{}()]{0,99}\)){0,2000}\)"
    r"(?:\s|const|noexcept|override|try){0,99}(?:\{|:\s{0,99}\w+\s?\([^;]{0,999}?\)\s{0,99}\{)"
)
_STRING = re.compile(r'"(?:\\.|[^"\\\n])*"?')
_MODULE = re.compile(r"\b(PYBIND11_MODULE|NB_MODULE|(STABLE_)?TORCH_LIBRARY|PyInit_\w+)\s*\(")
_STATEMENTS = {"catch", "constexpr", "defined", "for", "if", "return", "switch", "while"}


def defined_functions(content: bytes) -> set[str]:
    return set(_DEFINITION.findall(_STRING.sub('""', strip_comments(content)))) - _STATEMENTS


def defines_a_module(content: bytes) -> bool:
    """Whether it is the heart of a Python extension."""
    return bool(_MODULE.search(strip_comments(content)))


def called_functions(content: bytes) -> set[str]:
    """Or declared."""
    return set(re.findall(r"\b([A-Za-z_]\w*)\s{0,99}[(<]", strip_comments(content))) - _STATEMENTS
