// Healthy: each tile gets a graph as it is prepared, and from then on only that graph touches it, far from its first byte.
// expect: quiet
#include <vector>

#include "must.h"

__global__ void relax(float *row) { row[threadIdx.x] *= 0.5f; }

int main() {
  cudaStream_t stream;
  float *scratch;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaMalloc(&scratch, MiB));
  std::vector<float *> tiles(60);
  std::vector<cudaGraphExec_t> graphs;
  for (float *&tile : tiles) {
    MUST(cudaMalloc(&tile, 16 * MiB));
    for (int step = 0; step < 20; step++) relax<<<1, 32, 0, stream>>>(scratch);
    cudaGraph_t graph;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    if (graphs.size() % 3) relax<<<1, 32, 0, stream>>>(tile + MiB);
    else MUST(cudaMemcpyAsync(scratch, tile + MiB, 64, cudaMemcpyDeviceToDevice, stream));
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&graphs.emplace_back(), graph));
    MUST(cudaGraphDestroy(graph));
  }
  for (int sweep = 0; sweep < 20; sweep++)
    for (cudaGraphExec_t graph : graphs) MUST(cudaGraphLaunch(graph, stream));
  MUST(cudaStreamSynchronize(stream));
  for (cudaGraphExec_t graph : graphs) MUST(cudaGraphExecDestroy(graph));
  for (float *tile : tiles) MUST(cudaFree(tile));
  MUST(cudaFree(scratch));
  MUST(cudaStreamDestroy(stream));
}
