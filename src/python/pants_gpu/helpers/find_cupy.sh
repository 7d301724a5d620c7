# Prints the release and vendor of the CuPy that python3 imports, or nothing.

python3 -c 'import cupy, sys
runtime = cupy.cuda.runtime
vendor = "ROCm" if runtime.is_hip else f"CUDA {runtime.runtimeGetVersion() // 1000}"
print(f"CuPy {cupy.__version__} for {vendor}, in {sys.executable}")'
