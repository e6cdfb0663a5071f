// A global is filled in by main, so its destructor runs after the driver has shut down.
#include <cuda_runtime.h>
#include <host.h>

static struct Buffers {
  void *first, *second, *copied, *forgotten;
  ~Buffers() {
    char result[8];
    EXPECT(cudaMemcpy(result, copied, sizeof result, 2), CUDA_ERROR_DEINITIALIZED);
    EXPECT(cudaFree(first), CUDA_ERROR_DEINITIALIZED);
    EXPECT(cudaFreeHost(second), CUDA_ERROR_DEINITIALIZED);
  }
} buffers;

int main(int argc, char **argv) {
  MUST(cudaMalloc(&buffers.first, MiB));  // @first
  MUST(cudaMallocHost(&buffers.second, MiB));  // @second
  MUST(cudaMalloc(&buffers.copied, MiB));  // @copied
  if (!MODE("only_copied")) MUST(cudaMalloc(&buffers.forgotten, MiB));  // @forgotten
}
