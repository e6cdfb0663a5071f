// Allocates from a method of a template, through a function that is always inlined, and at the end of a recursion.
#include <host.h>

namespace imaging {

static inline __attribute__((always_inline)) void reserve(size_t bytes) {
  CUdeviceptr memory;
  MUST(cuMemAlloc_v2(&memory, bytes));  // @inlined
}

template <class Pixel>
struct Canvas {
  NOINLINE void resize(int count) {
    reserve(count * sizeof(Pixel));  // @method
  }
};

}  // namespace imaging

static volatile int returns;

static NOINLINE void descend(int levels) {
  CUdeviceptr memory;
  if (levels > 0) descend(levels - 1);  // @recursion
  else MUST(cuMemAlloc_v2(&memory, 2 * MiB));  // @bottom
  returns = returns + 1;
}

int main() {
  open_device(0);
  imaging::Canvas<float>().resize(MiB);  // @main
  descend(60);  // @descend
  return returns != 61;
}
