// Written in what CUDA, HIP and GLSL have in common.
#define SMOOTHSTEP(x) ((x) * (x) * (3.0f - 2.0f * (x)))
