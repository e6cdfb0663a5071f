// Captures, runs and destroys a graph of smoothing kernels for each request.
// expect: quiet
#include <random>
#include "../../gpu/must.h"

__global__ void smooth(const float *in, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = (in[max(i - 1, 0)] + in[i] + in[min(i + 1, n - 1)]) / 3;
}

int main() {
  std::mt19937 rng(5);
  cudaStream_t stream;
  float *a, *b;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaMalloc(&a, 4 * MiB));
  MUST(cudaMalloc(&b, 4 * MiB));
  MUST(cudaMemsetAsync(a, 0, 4 * MiB, stream));
  for (int request = 0; request < 400; request++) {
    int n = 1000 + rng() % 1000000, passes = 2 + rng() % 10;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    for (int pass = 0; pass < passes; pass++) {
      smooth<<<(n + 255) / 256, 256, 0, stream>>>(a, b, n);
      smooth<<<(n + 255) / 256, 256, 0, stream>>>(b, a, n);
    }
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    for (int repeat = 0; repeat < 4; repeat++) MUST(cudaGraphLaunch(runnable, stream));
    MUST(cudaStreamSynchronize(stream));
    MUST(cudaGraphExecDestroy(runnable));
    MUST(cudaGraphDestroy(graph));
  }
  MUST(cudaFree(a));
  MUST(cudaFree(b));
  MUST(cudaStreamDestroy(stream));
}
