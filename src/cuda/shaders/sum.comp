#version 450

// Each workgroup writes the sum of its part of x.
layout(local_size_x = 256) in;
layout(binding = 0) buffer Values { float at[]; } x;
layout(binding = 1) buffer Sums { float at[]; } sums;

shared float partial[256];

void main() {
  uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x;
  partial[lane] = i < x.at.length() ? x.at[i] : 0.0;
  for (uint step = 128; step > 0; step /= 2) {
    barrier();
    if (lane < step) partial[lane] += partial[lane + step];
  }
  if (lane == 0) sums.at[gl_WorkGroupID.x] = partial[0];
}
