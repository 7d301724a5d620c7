cuda_library(rdc=True)
