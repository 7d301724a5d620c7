"""The backend for `cuda_library`: its target, its options, and installed toolkits."""
