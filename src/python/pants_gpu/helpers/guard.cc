// Linked into each shared library. Python calls the library's functions through this, since only the
// library's own C++ runtime can catch what they throw. It is for x86-64's calling convention.

#ifdef __x86_64__
#include <cxxabi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <exception>
#include <typeinfo>

namespace {

// A call's registers and stack. The runtime's _frames.py says which argument goes where.
struct Frame {
  // Bit n is set if word n of the result comes in a floating-point register.
  long returns;
  long stack_words;
  long result[2];
  long integers[6];
  double reals[8];
  long stack[1];
};

// With every register named, one more argument is all that is on the stack.
template <class First, class Second, int words>
void call(void* function, Frame* frame) {
  struct Result {
    First first;
    Second second;
  };
  struct alignas(64) Stack {
    long content[words];
  } stack;
  if (frame->stack_words) memcpy(&stack, frame->stack, frame->stack_words * sizeof(long));
  using L = long;
  using D = double;
  const L* i = frame->integers;
  const D* r = frame->reals;
  Result result = ((Result(*)(L, L, L, L, L, L, D, D, D, D, D, D, D, D, Stack))function)(
      i[0], i[1], i[2], i[3], i[4], i[5], r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], stack);
  memcpy(frame->result, &result, sizeof result);
}

template <int words>
void call_with(void* function, Frame* frame) {
  switch (frame->returns) {
    case 0: return call<long, long, words>(function, frame);
    case 1: return call<double, long, words>(function, frame);
    case 2: return call<long, double, words>(function, frame);
    case 3: return call<double, double, words>(function, frame);
  }
}

char* described(const char* what) {
  const std::type_info* type = abi::__cxa_current_exception_type();
  char* name = type ? abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr) : nullptr;
  char* text;
  if (asprintf(&text, "%s%s%s", name ? name : "an exception", *what ? ": " : "", what) < 0) abort();
  free(name);
  return text;
}

}  // namespace

// Gives null, or a description of what was thrown, which the caller frees.
extern "C" char* pants_gpu_guard(void* function, Frame* frame) {
  try {
    if (frame->stack_words <= 8) {
      call_with<8>(function, frame);
    } else {
      call_with<512>(function, frame);
    }
    return nullptr;
  } catch (const std::exception& error) {
    return described(error.what());
  } catch (...) {
    return described("");
  }
}
#endif
