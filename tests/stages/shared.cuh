// The programs in this directory use what ties host code to device code, and print their results.
#pragma once

template <class F>
__global__ void apply(F f, int* x) {
  x[threadIdx.x] = f(x[threadIdx.x]);
}

// Launched in main.cu, and defined in names.cu.
template <int N>
__global__ void add(int* x);

template <class T>
__global__ void twice(T* x) {
  x[threadIdx.x] *= 2;
}

void use_names(int* x);
int use_thrust(int* x, int n);
int on_the_host(int n);
