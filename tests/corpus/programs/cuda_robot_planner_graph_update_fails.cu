// Updates a robot planner's graph at each tick, and when a new horizon defeats the update, forgets the old executable.
// expect: finding growth at=leak
#include <random>
#include "../../gpu/must.h"

constexpr int ROLLOUTS = 8192;

__global__ void advance(float3 *states, float goal) {
  int i = blockIdx.x * 256 + threadIdx.x;
  float3 s = states[i];
  s.y += 0.02f * ((goal - s.x) * i / ROLLOUTS - s.y);
  s.x += 0.02f * s.y;
  s.z += (goal - s.x) * (goal - s.x);
  states[i] = s;
}

int main() {
  std::mt19937 rng(8);
  cudaStream_t stream;
  float3 *states;
  cudaGraphExec_t planner = nullptr;
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  MUST(cudaMalloc(&states, ROLLOUTS * sizeof(float3)));
  int horizon = 16;
  for (int tick = 0; tick < 1800; tick++) {
    if (rng() % 3 == 0) horizon = 10 + rng() % 16;
    cudaGraph_t graph;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    MUST(cudaMemsetAsync(states, 0, ROLLOUTS * sizeof(float3), stream));
    for (int step = 0; step < horizon; step++) advance<<<ROLLOUTS / 256, 256, 0, stream>>>(states, 0.001f * tick);
    MUST(cudaStreamEndCapture(stream, &graph));
    cudaGraphExecUpdateResultInfo outcome;
    if (!planner || cudaGraphExecUpdate(planner, graph, &outcome) != cudaSuccess) {
      cudaGetLastError();
      MUST(cudaGraphInstantiate(&planner, graph, 0));  // @leak
    }
    MUST(cudaGraphDestroy(graph));
    MUST(cudaGraphLaunch(planner, stream));
    MUST(cudaStreamSynchronize(stream));
  }
  MUST(cudaGraphExecDestroy(planner));
  MUST(cudaFree(states));
  MUST(cudaStreamDestroy(stream));
}
