// c = a @ b, where a is m by k and b is k by n. `shape` holds m, n and k.
RWStructuredBuffer<float> a : register(u0);
RWStructuredBuffer<float> b : register(u1);
RWStructuredBuffer<float> c : register(u2);
RWStructuredBuffer<uint> shape : register(u3);

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  uint m = shape[0], n = shape[1], k = shape[2];
  if (id.x >= m || id.y >= n) return;
  float total = 0;
  for (uint i = 0; i < k; i++) total += a[id.x * k + i] * b[i * n + id.y];
  c[id.x * n + id.y] = total;
}
