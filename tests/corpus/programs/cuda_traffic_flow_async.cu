// Advances traffic density on a ring road; each step replaces the density pointer without freeing the old array.
// expect: finding growth at=leak
#include <cstdio>
#include <cuda_runtime.h>
#include <vector>
#include "must.h"

const int CELLS = 1 << 18;

__global__ void lax_friedrichs(const float *now, float *next) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float left = now[(i + CELLS - 1) % CELLS], right = now[(i + 1) % CELLS];
    next[i] = 0.5f * (left + right) - 0.25f * (right * (1 - right) - left * (1 - left));
}

static float *advance(const float *density, cudaStream_t stream) {
    float *next;
    MUST(cudaMallocAsync((void **)&next, CELLS * sizeof(float), stream)); // @leak
    lax_friedrichs<<<CELLS / 256, 256, 0, stream>>>(density, next);
    return next;
}

int main() {
    cudaStream_t stream;
    MUST(cudaStreamCreate(&stream));
    std::vector<float> road(CELLS);
    for (int i = 0; i < CELLS; i++) road[i] = i < CELLS / 2 ? 0.8f : 0.2f;
    float *density;
    MUST(cudaMallocAsync((void **)&density, CELLS * sizeof(float), stream));
    MUST(cudaMemcpyAsync(density, road.data(), CELLS * sizeof(float), cudaMemcpyHostToDevice, stream));
    for (int step = 1; step <= 250; step++) {
        density = advance(density, stream);
        if (step % 50 == 0) {
            MUST(cudaMemcpyAsync(road.data(), density, CELLS * sizeof(float), cudaMemcpyDeviceToHost, stream));
            MUST(cudaStreamSynchronize(stream));
            printf("step %d: density past the jam %.3f\n", step, road[CELLS / 2 + 20]);
        }
    }
    MUST(cudaFreeAsync(density, stream));
    MUST(cudaStreamSynchronize(stream));
    MUST(cudaStreamDestroy(stream));
    return 0;
}
