// A static destructor runs after the driver has shut down. It frees one buffer, and only copies from the other.
// expect: finding leak at=copied
// expect: errors 1
#include "must.h"

static struct Results {
  void *freed, *copied;
  double total;
  ~Results() {
    cudaMemcpy(&total, copied, sizeof total, cudaMemcpyDeviceToHost);
    cudaFree(freed);
  }
} results;

int main() {
  MUST(cudaMalloc(&results.freed, 8 * MiB));
  MUST(cudaMalloc(&results.copied, 16 * MiB));  // @copied
}
