cutlass_headers(name="cutlass", version="4.3.5")

cuda_library(name="gemm", output="shared", libraries=["driver"], archs=["sm_90a"], defines=["NDEBUG"])
