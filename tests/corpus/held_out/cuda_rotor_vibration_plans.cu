// Transforms helicopter rotor recordings of uneven length, and keeps the FFT work area of every recording.
// expect: finding growth at=leak
// build: -lcufft
#include <cufft.h>
#include "must.h"
__global__ void record(cufftComplex *x, int n, float rate) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = make_float2(sinf(rate * i), 0);
}
int main() {
    srand(21);
    cufftComplex *signal, bin;
    MUST(cudaMalloc(&signal, (1 << 21) * sizeof(cufftComplex)));
    for (int flight = 0; flight < 80; flight++) {
        int n = 1 << (19 + rand() % 3);
        record<<<n / 256, 256>>>(signal, n, 0.001f * (1 + flight));
        cufftHandle plan;
        size_t bytes = 0;
        void *work;
        MUST(cufftCreate(&plan));
        MUST(cufftSetAutoAllocation(plan, 0));
        MUST(cufftMakePlan1d(plan, n, CUFFT_C2C, 1, &bytes));
        if (bytes < n * sizeof(cufftComplex)) bytes = n * sizeof(cufftComplex);
        MUST(cudaMalloc(&work, bytes)); // @leak
        MUST(cufftSetWorkArea(plan, work));
        MUST(cufftExecC2C(plan, signal, signal, CUFFT_FORWARD));
        MUST(cudaMemcpy(&bin, signal + 100, sizeof bin, cudaMemcpyDeviceToHost));
        MUST(cufftDestroy(plan));
    }
    printf("last bin %g %g\n", bin.x, bin.y);
    MUST(cudaFree(signal));
}
