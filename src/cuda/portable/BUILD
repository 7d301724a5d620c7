# Two modules from one source: `portable.stats_amd` and `portable.stats_nvidia`.
hip_library(name="stats", platform=parametrize("amd", "nvidia"))
