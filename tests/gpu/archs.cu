__global__ void built_for(int* out) {
  out[0] = __CUDA_ARCH__;
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  out[1] = 1;
#endif
}

#if __CUDA_ARCH__ < 900
__global__ void before_hopper() {}
#endif
