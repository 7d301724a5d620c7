cuda_library(
    name="top",
    rdc=True,
    lto=parametrize(plain=False, lto=True),
    output=parametrize("kernels", "shared"),
)
