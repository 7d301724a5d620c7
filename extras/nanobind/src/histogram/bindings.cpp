#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "count.h"

static std::vector<unsigned> count_on_cpu(const std::string& text) {
  std::vector<unsigned> counts(256);
  for (const unsigned char byte : text) counts[byte]++;
  return counts;
}

NB_MODULE(native, m) {
  m.def("count_on_cpu", count_on_cpu);
  m.def("count_on_gpu", count_on_gpu);
}
