cuda_library(name="common")
