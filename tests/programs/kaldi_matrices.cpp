// Uses the stand-in for Kaldi's allocator. With "uncached", each block is a driver allocation.
#include <host.h>
#include <kaldi.h>

using kaldi::g_cuda_allocator;

template <class Call>
static void expect_throw(Call call) {
  try {
    call();
    puts("no exception");
  } catch (const kaldi::KaldiFatalError &error) {
    printf("caught: %s\n", error.what());
  }
}

int main(int argc, char **argv) {
  size_t pitch;
  g_cuda_allocator.cache_memory = !MODE("uncached");
  kaldi::SelectGpuId();
  void *freed = g_cuda_allocator.Malloc(8 * MiB);  // @freed
  g_cuda_allocator.Free(freed);
  expect_throw([] { g_cuda_allocator.Malloc(1000 * GiB); });  // @too_large
  expect_throw([&] { g_cuda_allocator.MallocPitch(GiB, 1000, &pitch); });
  expect_throw([&] { g_cuda_allocator.Free(freed); });
  g_cuda_allocator.Malloc(2 * MiB);  // @vector
  g_cuda_allocator.MallocPitch(1000, 1000, &pitch);  // @matrix
}
