// Evaporates brine ponds on four streams, from a stream-ordered pool that is told to retain freed memory.
// expect: clean
#include <cuda_runtime.h>
#include <stdint.h>
#include "must.h"

__global__ void evaporate(float *salt, size_t n, float sun) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float depth = 0.3f + 0.0001f * (i % 1000), mass = 35.0f * depth;
    for (int day = 0; day < 30; day++) depth *= 1.0f - sun;
    salt[i] = mass / depth;
}

int main() {
    srand(35);
    cudaMemPool_t pool;
    MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
    uint64_t keep = UINT64_MAX;
    MUST(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
    cudaStream_t streams[4];
    for (auto &s : streams) MUST(cudaStreamCreate(&s));
    float *salinity;
    MUST(cudaMallocHost((void **)&salinity, 4 * sizeof(float)));
    double total = 0;
    for (int month = 0; month < 90; month++) {
        for (int pond = 0; pond < 4; pond++) {
            size_t bytes = (size_t)(16 + rand() % 200) * MiB, n = bytes / sizeof(float);
            cudaStream_t s = streams[pond];
            float *salt;
            MUST(cudaMallocAsync((void **)&salt, bytes, s));
            evaporate<<<(unsigned)(n / 256), 256, 0, s>>>(salt, n, 0.01f + 0.001f * (month % 12));
            MUST(cudaMemcpyAsync(salinity + pond, salt, sizeof(float), cudaMemcpyDeviceToHost, s));
            MUST(cudaFreeAsync(salt, s));
        }
        MUST(cudaDeviceSynchronize());
        for (int pond = 0; pond < 4; pond++) total += salinity[pond];
    }
    printf("mean salinity %.2f\n", total / 360);
    for (auto &s : streams) MUST(cudaStreamDestroy(s));
    MUST(cudaFreeHost(salinity));
    MUST(cudaMemPoolTrimTo(pool, 0));
    return 0;
}
