"""The names of extensions, from the text of a setup.py."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.sources.setup_py import extension_names


@pytest.mark.parametrize(
    "text, names",
    [
        ('x = [cpp_extension.CUDAExtension(name="a_cuda", sources=[])]', ["a_cuda"]),
        ('\ufeffP = "é"\r\ndef f():\r\n  return extension(f"{P}._C", [])', ["é._C"]),
        ('Extension("a", []), Extension("b" + ".c", []), BuildExtension()', ["a", "b.c"]),
        ('Extension("a", []), Extension(name_of(2), [])', []),
        ('print "python 2"', []),
    ],
)
def test_a_name_is_given_only_if_all_can_be_read(text, names):
    assert extension_names(text.encode()) == names


@given(st.binary(max_size=40) | st.text(max_size=20).map(lambda t: f"Extension({t!r})".encode()))
def test_any_file_gives_only_dotted_names(content):
    assert all(part.isidentifier() for name in extension_names(content) for part in name.split("."))
