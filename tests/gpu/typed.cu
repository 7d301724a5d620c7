#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cuda/std/complex>

extern "C" __global__ void plain_c(int value, int* out) { *out = value; }

namespace outer::inner {
__global__ void nested(long long value, long long* out) { *out = value; }
}  // namespace outer::inner

#define ECHO(name, T) \
  __global__ void echo_##name(T value, T* out) { *out = value; }

typedef unsigned short count_t;
using real = double;
enum Colour { red, green, blue };
enum class Small : unsigned char { low = 1, high = 200 };
union Bits {
  float real;
  unsigned whole;
};

ECHO(bool, bool)
ECHO(count, count_t)
ECHO(real, real)
ECHO(float, float)
ECHO(colour, Colour)
ECHO(float4, float4)
ECHO(int3, int3)
ECHO(half, __half)
ECHO(half2, __half2)
ECHO(bfloat16, __nv_bfloat16)
ECHO(e4m3, __nv_fp8_e4m3)
ECHO(e5m2, __nv_fp8_e5m2)
ECHO(complex64, cuda::std::complex<float>)
ECHO(complex128, cuda::std::complex<double>)
ECHO(bits, Bits)

__global__ void small_enum(Small value, int* out) { *out = static_cast<int>(value); }

struct Affine {
  char tag;
  double scale;
  short offsets[3];
  const float* x;
};

__global__ void by_value(char first, Affine affine, double* out) {
  out[threadIdx.x] =
      first + affine.tag + affine.scale * affine.x[threadIdx.x] + affine.offsets[threadIdx.x];
}

template <typename T>
__global__ void fill(T* out, T value) {
  out[threadIdx.x] = value;
}

__global__ void twice(float* x) { *x *= 2; }
__global__ void twice(int* x) { *x *= 2; }

__global__ void lambda(int from, int grid, int type, int* in) { *in = 100 * from + 10 * grid + type; }

__constant__ float weights[2][3];
__device__ int calls = 7;

__global__ void weigh(float* out) {
  *out = weights[1][2];
  ++calls;
}
