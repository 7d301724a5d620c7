shader_library(name="compute")
