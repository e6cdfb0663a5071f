// Transforms sonar pings of a few lengths, keeping one cuFFT plan per length until shutdown.
// expect: clean
// build: -lcufft
#include <cstdio>
#include <cuda_runtime.h>
#include <cufft.h>
#include <map>
#include <random>
#include "must.h"

__global__ void listen_for_echo(float *ping, int n, float depth) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) ping[i] = expf(-i / depth) * cosf(0.3f * i);
}

int main() {
    std::mt19937 rng(57);
    std::map<int, cufftHandle> plans;
    double level = 0;
    for (int shot = 0; shot < 200; shot++) {
        int n = 1 << (15 + rng() % 5);
        if (!plans.count(n)) MUST(cufftPlan1d(&plans[n], n, CUFFT_R2C, 1));
        float *ping;
        cufftComplex *spectrum, first;
        MUST(cudaMalloc(&ping, n * sizeof(float)));
        MUST(cudaMalloc(&spectrum, (n / 2 + 1) * sizeof(cufftComplex)));
        listen_for_echo<<<n / 256, 256>>>(ping, n, 500.0f + shot);
        MUST(cufftExecR2C(plans[n], ping, spectrum));
        MUST(cudaMemcpy(&first, spectrum, sizeof first, cudaMemcpyDeviceToHost));
        level += first.x;
        MUST(cudaFree(ping));
        MUST(cudaFree(spectrum));
    }
    printf("%zu plans, mean level %.4f\n", plans.size(), level / 200);
    for (auto &entry : plans) MUST(cufftDestroy(entry.second));
    return 0;
}
