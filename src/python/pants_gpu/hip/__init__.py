"""The backend for `hip_library`: its target, its options, our HIP headers, and installed ROCm."""
