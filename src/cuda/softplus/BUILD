cuda_library(name="kernels")
