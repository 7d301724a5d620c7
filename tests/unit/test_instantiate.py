"""Which source each template instance goes in."""

from pants_gpu.sources.instantiate import place_instances

CONTENTS = {
    "a.cu": b"// scale is not here, caf\xe9\r\nfloat Pixel;",
    "b.cu": b"",
    "c.cu": b"struct Pixel {};",
    "scale.cuh": b"\xef\xbb\xbftemplate <class T> __global__ void scale(T*);",
}
REACHES = {"a.cu": ["a.cu"], "b.cu": ["b.cu", "scale.cuh"], "c.cu": ["c.cu", "scale.cuh"]}


def test_an_instance_goes_to_the_first_source_that_sees_its_template_and_arguments():
    placed = place_instances({"i": "scale<int>", "p": "scale<Pixel>"}, REACHES, CONTENTS)
    assert placed == {"b.cu": {"i": "scale<int>"}, "c.cu": {"p": "scale<Pixel>"}}


def test_the_template_counts_for_more_than_its_arguments():
    assert list(place_instances({"f": "scale<float>"}, REACHES, CONTENTS)) == ["b.cu"]


def test_an_unknown_template_is_left_for_the_compiler_to_report():
    assert place_instances({"x": "typo<1>"}, REACHES, CONTENTS) == {"a.cu": {"x": "typo<1>"}}
