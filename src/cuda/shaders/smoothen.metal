#include <metal_stdlib>

#include "common/smoothstep.h"

kernel void smoothen(device float* x [[buffer(0)]], uint i [[thread_position_in_grid]]) {
  x[i] = SMOOTHSTEP(x[i]);
}
