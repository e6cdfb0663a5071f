// Computes the roughness of runway scans in a workspace that is enlarged when a longer scan arrives.
// expect: clean
#include "must.h"
__global__ void roughness(float *out, int n, float phase) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = fabsf(sinf(0.01f * i + phase) - sinf(0.01f * (i + 1) + phase));
}
int main() {
    srand(25);
    float *work = nullptr, value, total = 0;
    int capacity = 0;
    for (int scan = 0; scan < 400; scan++) {
        int n = 1000000 + rand() % (250000 * (scan + 1));
        if (n > capacity) {
            MUST(cudaFree(work));
            capacity = n + n / 4;
            MUST(cudaMalloc(&work, capacity * sizeof(float)));
        }
        roughness<<<(n + 255) / 256, 256>>>(work, n, scan);
        MUST(cudaMemcpy(&value, work + 500, sizeof value, cudaMemcpyDeviceToHost));
        total += value;
    }
    printf("roughness %g\n", total);
    MUST(cudaFree(work));
}
