#version 450
#include "common/smoothstep.h"

layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { float at[]; } x;

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < x.at.length()) x.at[i] = SMOOTHSTEP(x.at[i]);
}
