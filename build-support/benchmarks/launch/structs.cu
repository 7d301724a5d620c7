struct Job {
  float a;
  const float* x;
  float* y;
  int n;
};

__global__ void saxpy(Job job) {
  if (threadIdx.x < job.n) job.y[threadIdx.x] += job.a * job.x[threadIdx.x];
}

template <class T>
__global__ void axpy(T a, const T* x, T* y, int n) {
  if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}
