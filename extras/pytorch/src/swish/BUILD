cuda_library(name="_ops", output="extension")

python_sources()
