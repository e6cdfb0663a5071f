// Gamma-corrects frames on three streams with pinned staging buffers and stream-ordered scratch memory.
// expect: clean
#include <algorithm>
#include <cstdio>
#include <cuda_runtime.h>
#include "must.h"

const int PIXELS = 1280 * 720, LANES = 3;

__global__ void correct(float *frame) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < PIXELS) frame[i] = powf(frame[i], 1 / 2.2f);
}

int main() {
    const size_t bytes = PIXELS * sizeof(float);
    cudaStream_t streams[LANES];
    float *staging[LANES];
    for (int l = 0; l < LANES; l++) {
        MUST(cudaStreamCreate(&streams[l]));
        MUST(cudaMallocHost((void **)&staging[l], bytes));
    }
    double brightness = 0;
    for (int n = 0; n < 150; n++) {
        int l = n % LANES;
        MUST(cudaStreamSynchronize(streams[l]));
        if (n >= LANES) brightness += staging[l][0];
        std::fill(staging[l], staging[l] + PIXELS, n / 150.0f);
        float *frame;
        MUST(cudaMallocAsync((void **)&frame, bytes, streams[l]));
        MUST(cudaMemcpyAsync(frame, staging[l], bytes, cudaMemcpyHostToDevice, streams[l]));
        correct<<<(PIXELS + 255) / 256, 256, 0, streams[l]>>>(frame);
        MUST(cudaMemcpyAsync(staging[l], frame, bytes, cudaMemcpyDeviceToHost, streams[l]));
        MUST(cudaFreeAsync(frame, streams[l]));
    }
    for (int l = 0; l < LANES; l++) {
        MUST(cudaStreamSynchronize(streams[l]));
        brightness += staging[l][0];
        MUST(cudaFreeHost(staging[l]));
        MUST(cudaStreamDestroy(streams[l]));
    }
    printf("mean brightness %.3f\n", brightness / 150);
    return 0;
}
