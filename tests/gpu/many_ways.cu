template <class T, int Times>
__global__ void add(T* x) {
  x[threadIdx.x] += Times * STEP;
}

__global__ void fill(float* x) { x[threadIdx.x] = STEP; }
__global__ void fill(int* x, int value) { x[threadIdx.x] = value; }
