"""Calls to real shared libraries, by the compiled caller and by the plain path."""

import ctypes
import random
import sys
import threading
import time

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stand_in
from calling import WAYS, outcome, plain_calls, shared, warm
from pants_gpu_runtime._loading import Loader
from stand_in import Stream, machine, ndarray

CODE = """
#include <complex>
#include <cstring>
#include <exception>
#include <stdexcept>
#include <string>
#include <unistd.h>
struct CUstream_st;
struct Pair { int count; float mean; };
struct Big { double a, b, c; };
struct alignas(16) Four { float x, y, z, w; };
typedef enum cudaError { cudaSuccess, cudaErrorInvalidValue, cudaErrorUnknown = 999 } cudaError_t;
static int cleaned;
struct Cleans { ~Cleans() { cleaned++; } };
extern "C" {
double sum(double a, double b, double c) { return a + b + c; }
void scale(float* x, int n, float by) { while (n--) x[n] *= by; }
unsigned long length(const char* text) { return text ? strlen(text) : -1; }
const char* echo(const char* text) { return text; }
bool is_odd(signed char n) { return n % 2; }
void* same(void* address) { return address; }
Pair pair(int count) { return {count, 0.5f}; }
Big big(double a, Four four) { return {a, four.y, four.w}; }
std::complex<float> turn(std::complex<float> a, std::complex<double> b) { return a * std::complex<float>(b); }
long stream_of(const float* x, CUstream_st* stream) { return (long)stream; }
cudaError_t fail(int code) { return (cudaError_t)code; }
int plain_status(int code) { return code; }
int throws(int kind) {
  Cleans cleans;
  if (kind == 1) throw std::out_of_range("größe " + std::to_string(kind));
  if (kind == 2) throw 7;
  return cleaned + 1000 * std::uncaught_exceptions();
}
void wait_for(volatile int* flag) { flag[1] = 1; for (int i = 0; i < 5000 && !*flag; i++) usleep(1000); flag[1] = *flag + 1; }
}
"""
MEMORY = numpy.zeros(8, "float32")


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


@pytest.fixture
def lib(way):
    return shared(way, CODE)


def test_the_usual_calls_stay_off_the_plain_path(way, lib):
    x = numpy.ones(4, "float32")
    calls = [
        (lambda: lib.sum(1.5, c=numpy.float32(4), b=2), 7.5),
        (lambda: lib.scale(x, 2, 2.0), None),
        (lambda: lib.length("größe"), 7),
        (lambda: lib.length(None), 2**64 - 1),
        (lambda: lib.echo(b"text"), "text"),
        (lambda: lib.is_odd(-3), True),
        (lambda: lib.same(ctypes.c_void_p(5)).value, 5),
        (lambda: lib.pair(3).count, 3),
    ]
    for call, _ in calls:
        warm(call)
    with plain_calls() as plain:
        results = [call() for call, _ in calls]
    assert [(type(each), each) for each in results] == [(type(r), r) for _, r in calls]
    assert x.tolist() == [8, 8, 1, 1]
    assert len(plain) == (len(calls) if way == "plain" else 0)


@pytest.mark.parametrize("way", [*WAYS, "older"])
def test_structs_and_complex_numbers_go_by_value(lib):
    for _ in range(3):
        big, pair = lib.big(1.0, (2, 3, 4, 5)), lib.pair(-2)
        assert (big.a, big.b, big.c, pair.count, pair.mean) == (1, 3, 5, -2, 0.5)
        assert lib.turn(1 + 2j, 1j) == -2 + 1j
        assert (lib.echo(None), lib.is_odd(2), lib.scale(None, 0, 1)) == (
            None,
            False,
            None,
        )


def test_an_exception_reaches_python_and_the_library_goes_on(lib):
    warm(lib.throws, 0)
    with pytest.raises(RuntimeError, match=r"^lib\.throws threw std::out_of_range: größe 1$"):
        lib.throws(1)
    with pytest.raises(RuntimeError, match=r"^lib\.throws threw int$"):
        lib.throws(2)
    assert lib.throws(0) == 4


def test_a_status_raises_on_request_with_its_name(lib):
    assert [lib.fail(999), lib.fail.checked(0), lib.fail(1)] == [999, None, 1]
    with pytest.raises(RuntimeError, match=r"^lib\.fail returned cudaErrorUnknown \(999\)\.$"):
        lib.fail.checked(code=999)
    with pytest.raises(RuntimeError, match=r"^lib\.plain_status returned -4\.$"):
        lib.plain_status.checked(-4)
    assert not hasattr(lib.sum, "checked")
    assert not hasattr(lib.is_odd, "checked")


def test_a_call_may_be_made_while_its_caller_is(monkeypatch):
    """As by a finalizer."""
    total, nested = shared("compiled", CODE).sum, []
    monkeypatch.setattr(Loader, "caller", lambda _: nested.append(total(1, 1, 1)))
    thread = threading.Thread(target=warm, args=(total, 1, 2, 3), daemon=True)
    thread.start()
    thread.join(30)
    assert nested == [3]


def test_other_threads_run_during_a_call(lib):
    flags = numpy.ones(2, "int32")
    warm(lib.wait_for, flags)
    flags[:] = 0
    thread = threading.Thread(target=lib.wait_for, args=[flags])
    thread.start()
    while not flags[1]:
        time.sleep(0.001)
    flags[0] = 1
    thread.join()
    assert flags[1] == 2


def test_a_launcher_is_given_the_current_stream(way, lib, monkeypatch):
    stand_in.install(monkeypatch)
    x, stream_of = ndarray(MEMORY), lib.stream_of
    warm(stream_of, x)
    machine.thread.stream = 4
    with plain_calls() as plain:
        assert [stream_of(x), stream_of(x, Stream(5)), stream_of(None, stream=6)] == [4, 5, 6]
    assert len(plain) == (3 if way == "plain" else 0)
    with pytest.raises(ValueError, match=r"`x`.*on device 1"):
        stream_of(ndarray(MEMORY, device=1))


def test_a_million_calls_in_many_threads_leak_nothing():
    lib = shared("compiled", CODE)
    scale, total, throws = (
        warm(lib.scale, MEMORY, 8, 1),
        warm(lib.sum, 1, 2, 3),
        lib.throws,
    )

    def run(count):
        def calls():
            for _ in range(count):
                scale(MEMORY, n=8, by=total(0.25, 0.25, 0.5))
            for _ in range(count // 100):
                outcome(throws, 1)

        threads = [threading.Thread(target=calls) for _ in range(8)]
        for step in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                step(thread)
        return sys.getallocatedblocks(), sys.getrefcount(MEMORY), sys.getrefcount(MEMORY.dtype)

    before, after = run(500), run(62_500)
    assert after[0] - before[0] < 1000
    assert after[1:] == before[1:]


_READ_ONLY = numpy.frombuffer(bytes(32), "float32")
_VALUES = st.sampled_from(
    [
        *(0, 1, 2, 0, 1, 0.5, 2**31, 1e39, True, None, "text", "\ud800", b"", (1,), numpy.int8(1)),
        *(MEMORY, MEMORY, MEMORY[::2], MEMORY.view("int32"), MEMORY.view(">f4"), _READ_ONLY),
        *(MEMORY.view("uint8")[1:9].view("float32"), MEMORY.reshape(2, 4).T, MEMORY[:0]),
    ]
)


@pytest.fixture(scope="module")
def both():
    libraries = [shared(way, CODE) for way in WAYS]
    for each in libraries:
        warm(each.scale, None, 0, 0), warm(each.length, ""), warm(each.sum, 0, 0, 0)
    return libraries


@settings(max_examples=600)
@given(st.data())
def test_both_ways_accept_and_refuse_alike(both, data):
    name, usual = data.draw(
        st.sampled_from(
            [
                ("scale", {"x": MEMORY, "n": 0, "by": 1}),
                ("length", {"text": ""}),
                ("sum", {"a": 1, "b": 2, "c": 3}),
            ]
        )
    )
    values = {**usual, data.draw(st.sampled_from([*usual, *usual, "other"])): data.draw(_VALUES)}
    values.update({"n": 0} if name == "scale" and values["x"] is None else {})
    split = data.draw(st.integers(0, len(values)))
    repeated = data.draw(st.sampled_from([0, 0, 0, 1, -1]))
    args, kwargs = list(values.values())[:split], dict(list(values.items())[split + repeated :])
    seen = [outcome(getattr(each, name), *args, **kwargs) for each in both]
    assert seen[0] == seen[1]


_TYPES = {"signed char": "b", "unsigned short": "H", "int": "i", "long": "q"}
_TYPES.update({"float": "f", "double": "d"})


def _random_type(rng, structs):
    """A C type, with the expression and the `struct` code of each number in it."""
    if rng.random() < 0.6:
        name = rng.choice(list(_TYPES))
        return name, [("", _TYPES[name])]
    members = rng.choices([*_TYPES, "float", "float"], k=rng.randint(1, 4))
    fields = "".join(f"{each} m{i}; " for i, each in enumerate(members))
    structs.append(f"struct {rng.choice(['', '', 'alignas(8)'])} S{len(structs)} {{ {fields}}};")
    return f"S{len(structs) - 1}", [(f".m{i}", _TYPES[each]) for i, each in enumerate(members)]


def test_any_signature_is_called_as_gcc_would_call_it(way):
    """Each function writes out the numbers that it was given, and returns one of its arguments."""
    rng, structs, bodies, cases = random.Random(0), [], [], []
    for number in range(150):
        types = [_random_type(rng, structs) for _ in range(rng.randint(1, 20))]
        returned = rng.randrange(len(types))
        declared = "".join(f"{name} p{i}, " for i, (name, _) in enumerate(types))
        writes = "".join(f"*out++ = p{i}{m}; " for i, (_, its) in enumerate(types) for m, _ in its)
        bodies.append(
            f'extern "C" {types[returned][0]} f{number}({declared}double* out) {{ {writes}return p{returned}; }}'
        )
        cases.append((types, returned))
    lib, called = shared(way, "\n".join(structs + bodies)), 0
    for number, (types, returned) in enumerate(cases):
        for _ in range(3):
            numbers = [
                [rng.randint(0 if c == "H" else -100, 100) for _, c in its] for _, its in types
            ]
            values = [
                each if name.startswith("S") else each[0] for each, (name, _) in zip(numbers, types)
            ]
            out = numpy.zeros(sum(map(len, numbers)))
            try:
                result = getattr(lib, f"f{number}")(*values, out)
            except TypeError as error:
                assert "cannot be passed by value" in str(error)
                break
            assert out.tolist() == [n for each in numbers for n in each]
            members = [getattr(result, m[1:]) if m else result for m, _ in types[returned][1]]
            assert members == numbers[returned]
            called += 1
    assert called > 250
