"""The backend for `shader_library`: its target, its options, installed glslc, and Metal."""
