"""Which of a requirement's headers lead outside it."""

from hypothesis import given
from hypothesis import strategies as st

from pants_gpu.fetch.reaching import reaching

OWN = [f"lib/{name}.h" for name in "abcdef"]
OUTSIDE = ["Python.h", "cublas_v2.h", "other/x.hpp"]
LINES = ["#include <{}>\n", '  #  include "{}" // é\r\n', "#include_next<{}>\n"]


def outside_by_header(root, texts):
    for name, text in texts.items():
        (root / "include" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "include" / name).write_bytes(text.encode())
    groups = reaching(root, {name: f"include/{name}" for name in texts})
    return {header: set(each["outside"]) for each in groups for header in each["headers"]}


@given(
    st.fixed_dictionaries({name: st.sets(st.sampled_from([*OWN, *OUTSIDE, "vector"])) for name in OWN}),
    st.sampled_from(LINES),
)  # fmt: skip
def test_a_header_reaches_what_a_walk_from_it_finds(tmp_path_factory, graph, line):
    texts = {name: "".join(map(line.format, sorted(names))) for name, names in graph.items()}
    found = outside_by_header(tmp_path_factory.mktemp("tree"), texts)
    for start in OWN:
        seen = [start]
        for name in seen:
            seen += graph.get(name, set()).difference(seen)
        assert found.get(start, set()) == set(seen) & set(OUTSIDE)


def test_a_neighbour_is_found_and_a_macro_may_name_anything(tmp_path):
    texts = {
        "lib/a.h": '\ufeff#include "detail/b.inc"',
        "lib/detail/b.inc": '#include "../c.def"',
        "lib/c.def": "#include <Python.h>",
        "lib/d.h": "#include <nccl.h>",
        "lib/e.h": "#include CHOSEN",
    }
    found = outside_by_header(tmp_path, texts)
    assert (found["lib/a.h"], found["lib/e.h"]) == ({"Python.h"}, {"Python.h", "nccl.h"})


def test_a_long_chain_takes_no_long_time(tmp_path, quickly):
    texts = {f"{n}.h": f"#include <{n + 1}.h>" for n in range(3000)}
    assert quickly(outside_by_header, tmp_path, texts)["0.h"] == {"3000.h"}
