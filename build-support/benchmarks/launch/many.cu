// 500 kernels, k100 to k599.
#define ONE(id) \
  __global__ void k##id(float a, const float* x, float* y, int n) {}
#define FIVE(make, id, a, b, c, d, e) make(id##a) make(id##b) make(id##c) make(id##d) make(id##e)
#define TEN(id) FIVE(ONE, id, 0, 1, 2, 3, 4) FIVE(ONE, id, 5, 6, 7, 8, 9)
#define HUNDRED(id) \
  TEN(id##0) TEN(id##1) TEN(id##2) TEN(id##3) TEN(id##4) \
  TEN(id##5) TEN(id##6) TEN(id##7) TEN(id##8) TEN(id##9)

HUNDRED(1) HUNDRED(2) HUNDRED(3) HUNDRED(4) HUNDRED(5)
