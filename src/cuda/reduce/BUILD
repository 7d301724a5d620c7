cuda_library(name="sums")
