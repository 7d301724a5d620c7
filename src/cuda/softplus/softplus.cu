#include "common/grid.cuh"

// y = log(1 + exp(x)), in a form that does not overflow.
__global__ void forward(const double* x, double* y, int n) {
  for_each_index(n, [&](long i) { y[i] = fmax(x[i], 0.0) + log1p(exp(-fabs(x[i]))); });
}

__global__ void backward(const double* x, const double* dy, double* dx, int n) {
  for_each_index(n, [&](long i) { dx[i] = dy[i] / (1 + exp(-x[i])); });
}
