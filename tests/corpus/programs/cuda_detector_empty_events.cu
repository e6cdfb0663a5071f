// Finds hits in detector events; the early return for empty events skips freeing the samples.
// expect: finding growth at=leak
#include <cstdio>
#include <cuda_runtime.h>
#include <random>
#include <vector>
#include "must.h"

__global__ void count_hits(const float *samples, int n, int *hits) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && samples[i] > 5.0f) atomicAdd(hits, 1);
}

static int process(const std::vector<float> &event, int *counter) {
    int n = (int)event.size(), hits = 0;
    float *samples;
    MUST(cudaMalloc(&samples, n * sizeof(float))); // @leak
    MUST(cudaMemcpy(samples, event.data(), n * sizeof(float), cudaMemcpyHostToDevice));
    MUST(cudaMemset(counter, 0, sizeof(int)));
    count_hits<<<(n + 255) / 256, 256>>>(samples, n, counter);
    MUST(cudaMemcpy(&hits, counter, sizeof(int), cudaMemcpyDeviceToHost));
    if (hits == 0) return 0;
    printf("event with %d hits\n", hits);
    MUST(cudaFree(samples));
    return hits;
}

int main() {
    std::mt19937 rng(48);
    int *counter, total = 0;
    MUST(cudaMalloc(&counter, sizeof(int)));
    for (int e = 0; e < 200; e++) {
        std::vector<float> event(1 << 18, 0.1f);
        int particles = rng() % 3;
        for (int p = 0; p < particles; p++) event[rng() % event.size()] = 9.0f;
        total += process(event, counter);
    }
    printf("%d hits in all\n", total);
    MUST(cudaFree(counter));
    return 0;
}
