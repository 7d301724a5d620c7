cuda_library(name="tensor_core")
