// Forgets buffers at three lines, and fills a pool of pinned memory that only its function's name gives away.
#include <host.h>

#include <csignal>

namespace at::cuda {
struct CachingHostAllocator {
  static void *allocate(size_t bytes);
};
}  // namespace at::cuda

#ifdef POOL
void *at::cuda::CachingHostAllocator::allocate(size_t bytes) {
  void *segment;
  MUST(cuMemHostAlloc(&segment, bytes, 0));
  return segment;
}
#else
int main(int argc, char **argv) {
  CUdeviceptr buffer;
  open_device(0);
  MUST(cuMemAlloc_v2(&buffer, 8 * MiB));  // @images
  MUST(cuMemAlloc_v2(&buffer, 8 * MiB));  // @labels
  MUST(cuMemAlloc_v2(&buffer, 8 * MiB));  // @masks
  for (int batch = 0; batch < 4; batch++) at::cuda::CachingHostAllocator::allocate(4 * MiB);  // @batch
  if (MODE("killed")) {
    usleep(300 * 1000);
    MUST(cuMemAlloc_v2(&buffer, MiB));
    raise(SIGKILL);
  }
}
#endif
