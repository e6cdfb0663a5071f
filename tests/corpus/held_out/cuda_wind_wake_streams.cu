// Evaluates wind farm wakes on four streams from a memory pool that holds on to freed blocks.
// expect: clean
#include <stdint.h>
#include "must.h"
__global__ void wake(float *speed, int n, float wind) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) speed[i] = wind * (1 - 0.6f / (1 + 0.001f * (i % 4096)));
}
int main() {
    srand(29);
    cudaMemPool_t pool;
    uint64_t threshold = UINT64_MAX;
    MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
    MUST(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
    cudaStream_t streams[4];
    for (auto &s : streams) MUST(cudaStreamCreate(&s));
    for (int job = 0; job < 800; job++) {
        cudaStream_t s = streams[job % 4];
        int n = (1 + rand() % 24) << 20;
        float *speed;
        MUST(cudaMallocAsync((void **)&speed, n * sizeof(float), s));
        wake<<<n / 256, 256, 0, s>>>(speed, n, 4 + rand() % 15);
        MUST(cudaFreeAsync(speed, s));
        if (job % 16 == 15) MUST(cudaDeviceSynchronize());
    }
    for (auto &s : streams) MUST(cudaStreamDestroy(s));
    MUST(cudaMemPoolTrimTo(pool, 0));
    puts("800 layouts evaluated");
}
