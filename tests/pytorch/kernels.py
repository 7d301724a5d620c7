"""Kernels that the stand-in for the driver runs on the CPU, and a real library of launchers."""

import ctypes
import struct

import numpy
import torch

from calling import kernel, warm
from pants_gpu.signatures.layouts import pointer, scalar

ONE = {"grid": 1, "block": 1}
LAUNCHERS = """
struct CUstream_st;
struct Job { const float* x; float* y; int n; };
enum cudaError { cudaSuccess, cudaErrorInvalidValue };
extern "C" {
cudaError add(float a, const float* x, float* y, long n, CUstream_st* stream) {
  while (n-- > 0) y[n] += a * x[n];
  return a < 0 ? cudaErrorInvalidValue : cudaSuccess;
}
void copy(Job job) { while (job.n--) job.y[job.n] = job.x[job.n]; }
int clamp(float* x, int n) {
  int count = 0;
  while (n--) if (x[n] < 0) x[n] = 0, count++;
  return count;
}
void increment(float* out, float* in, int n) { while (n--) out[n] = in[n] + 1; }
int count(float* workspace, CUstream_st* stream) { return *workspace = 3; }
void fill(float* const* table, float* workspace) { **table = *workspace = 5; }
long stream_of(const float* x, CUstream_st* stream) { return (long)stream; }
}
"""


def _elementwise(way, dtype, code, formula):
    def run(a, x, y, n):
        (a,), (n,) = struct.unpack(code, a), struct.unpack("i", n)
        size = n * struct.calcsize(code)
        x, y = ((ctypes.c_char * size).from_address(*struct.unpack("P", each)) for each in (x, y))
        x, y = (numpy.frombuffer(each, dtype) for each in (x, y))
        y[:] = formula(a, x, y)

    real, empty = scalar(dtype), torch.zeros(1, dtype=getattr(torch, dtype))
    made = kernel(
        way, run, a=real, x=pointer(real, True), y=pointer(real, False), n=scalar("int32")
    )
    return warm(made, 0, empty, empty, 1, **ONE)


def new_saxpy(way):
    return _elementwise(way, "float32", "f", lambda a, x, y: a * x + y)


def new_cube(way):
    """The forward kernel, and the backward one, which scales a gradient in place."""
    forward = _elementwise(way, "float64", "d", lambda a, x, y: x**3)
    return forward, _elementwise(way, "float64", "d", lambda a, x, y: 3 * x * x * y)
