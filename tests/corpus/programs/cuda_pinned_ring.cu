// Passes frames through a queue at most 24 deep, each with its own pinned buffer, device buffer, stream and event.
// expect: quiet
#include <cstring>
#include <deque>
#include "../../gpu/must.h"

struct Frame { unsigned char *host, *device; cudaStream_t stream; cudaEvent_t done; };

__global__ void invert(unsigned char *pixels) { pixels[blockIdx.x * blockDim.x + threadIdx.x] ^= 255; }

static Frame submit(int number) {
  Frame f;
  MUST(cudaMallocHost(&f.host, MiB));
  MUST(cudaStreamCreateWithFlags(&f.stream, cudaStreamNonBlocking));
  MUST(cudaEventCreateWithFlags(&f.done, cudaEventDisableTiming));
  MUST(cudaMalloc(&f.device, MiB));
  memset(f.host, number & 255, MiB);
  MUST(cudaMemcpyAsync(f.device, f.host, MiB, cudaMemcpyHostToDevice, f.stream));
  invert<<<MiB / 256, 256, 0, f.stream>>>(f.device);
  MUST(cudaMemcpyAsync(f.host, f.device, MiB, cudaMemcpyDeviceToHost, f.stream));
  MUST(cudaEventRecord(f.done, f.stream));
  return f;
}

static int retire(std::deque<Frame> &queue) {
  Frame f = queue.front();
  queue.pop_front();
  MUST(cudaEventSynchronize(f.done));
  int corner = f.host[0];
  MUST(cudaEventDestroy(f.done));
  MUST(cudaStreamDestroy(f.stream));
  MUST(cudaFree(f.device));
  MUST(cudaFreeHost(f.host));
  return corner;
}

int main() {
  std::deque<Frame> queue;
  long checksum = 0;
  for (int number = 0; number < 300; number++) {
    if (queue.size() == 24) checksum += retire(queue);
    queue.push_back(submit(number));
  }
  while (!queue.empty()) checksum += retire(queue);
  printf("%ld\n", checksum);
}
