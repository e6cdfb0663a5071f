// Inspects banknote sheets, and keeps the difference image of each sheet that passes through an early return.
// expect: finding growth at=leak
#include <cuda_runtime.h>
#include "must.h"

const int PIXELS = 2048 * 1536;

__global__ void compare(const unsigned char *scan, unsigned char *diff, int *bad) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    diff[i] = abs((int)scan[i] - 128);
    if (diff[i] > 40) atomicAdd(bad, 1);
}

static bool inspect(const unsigned char *scan, int *bad, unsigned char *report) {
    unsigned char *diff;
    MUST(cudaMalloc(&diff, PIXELS));  // @leak
    MUST(cudaMemset(bad, 0, sizeof(int)));
    compare<<<PIXELS / 256, 256>>>(scan, diff, bad);
    int count;
    MUST(cudaMemcpy(&count, bad, sizeof count, cudaMemcpyDeviceToHost));
    if (count < 50) return true;
    MUST(cudaMemcpy(report, diff, PIXELS, cudaMemcpyDeviceToHost));
    MUST(cudaFree(diff));
    return false;
}

int main() {
    srand(50);
    unsigned char *scan, *report = (unsigned char *)malloc(PIXELS);
    int *bad, passed = 0;
    MUST(cudaMalloc(&scan, PIXELS));
    MUST(cudaMalloc(&bad, sizeof(int)));
    for (int sheet = 0; sheet < 260; sheet++) {
        MUST(cudaMemset(scan, 120 + rand() % 16, PIXELS));
        if (rand() % 3 == 0) MUST(cudaMemset(scan + rand() % 1000000, 0, 400));
        passed += inspect(scan, bad, report);
    }
    printf("%d sheets passed\n", passed);
    MUST(cudaFree(scan));
    MUST(cudaFree(bad));
    free(report);
    return 0;
}
