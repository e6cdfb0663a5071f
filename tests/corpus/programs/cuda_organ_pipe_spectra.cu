// Takes spectra of organ pipe recordings, and keeps the work area that it gives to each recording's FFT plan.
// expect: finding growth at=leak
// build: -lcufft
#include <cuda_runtime.h>
#include <cufft.h>
#include "must.h"

__global__ void sound(cufftComplex *x, int n, float pitch) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = make_float2(sinf(pitch * i) + 0.3f * sinf(3 * pitch * i), 0.0f);
}

static float low_bin(cufftComplex *signal, int n) {
    cufftHandle plan;
    size_t needed = 0;
    MUST(cufftCreate(&plan));
    MUST(cufftSetAutoAllocation(plan, 0));
    MUST(cufftMakePlan1d(plan, n, CUFFT_C2C, 1, &needed));
    size_t least = n * sizeof(cufftComplex);
    void *work;
    MUST(cudaMalloc(&work, needed > least ? needed : least));  // @leak
    MUST(cufftSetWorkArea(plan, work));
    MUST(cufftExecC2C(plan, signal, signal, CUFFT_FORWARD));
    cufftComplex bin;
    MUST(cudaMemcpy(&bin, signal + 100, sizeof bin, cudaMemcpyDeviceToHost));
    MUST(cufftDestroy(plan));
    return bin.x * bin.x + bin.y * bin.y;
}

int main() {
    srand(3);
    cufftComplex *signal;
    MUST(cudaMalloc(&signal, (1 << 21) * sizeof(cufftComplex)));
    for (int pipe = 0; pipe < 61; pipe++) {
        int n = pipe % 3 ? 1 << 20 : 1 << 21;
        sound<<<n / 256, 256>>>(signal, n, 0.01f + 0.002f * pipe + 1e-6f * (rand() % 100));
        printf("pipe %d: rumble %g\n", pipe, low_bin(signal, n));
    }
    MUST(cudaFree(signal));
    return 0;
}
