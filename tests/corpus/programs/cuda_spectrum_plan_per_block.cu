// Transforms blocks of radio samples; a cuFFT plan is made for every block and never destroyed.
// expect: finding growth at=leak
// build: -lcufft
#include <cstdio>
#include <cuda_runtime.h>
#include <cufft.h>
#include "must.h"

const int N = 1000000;

__global__ void receive(cufftComplex *signal, int tone) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= N) return;
    float phase = 6.2831853f * (float)((long long)i * tone % N) / N;
    signal[i].x = cosf(phase);
    signal[i].y = sinf(phase);
}

static void transform(cufftComplex *signal) {
    cufftHandle plan;
    MUST(cufftPlan1d(&plan, N, CUFFT_C2C, 1)); // @leak
    MUST(cufftExecC2C(plan, signal, signal, CUFFT_FORWARD));
    MUST(cudaDeviceSynchronize());
}

int main() {
    cufftComplex *signal;
    MUST(cudaMalloc(&signal, N * sizeof(cufftComplex)));
    for (int block = 0; block < 30; block++) {
        int tone = 1000 + 37 * block;
        receive<<<(N + 255) / 256, 256>>>(signal, tone);
        transform(signal);
        cufftComplex bin;
        MUST(cudaMemcpy(&bin, signal + tone, sizeof bin, cudaMemcpyDeviceToHost));
        printf("block %d: level %.3f\n", block, bin.x / N);
    }
    MUST(cudaFree(signal));
    return 0;
}
