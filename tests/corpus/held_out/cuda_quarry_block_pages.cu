// Digs a quarry block model whose pages are allocated when the excavator first reaches them.
// expect: clean
// ambiguous: pages accumulate as the pit widens, and each holds state that the final survey reads
#include "must.h"
const int SIDE = 16, N = 1 << 20;
__global__ void dig(float *depth, float amount) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    depth[i] += amount * (1 + 0.1f * cosf(i));
}
int main() {
    srand(26);
    float *pages[SIDE * SIDE] = {};
    int x = 8, y = 8;
    for (int shift = 0; shift < 1500; shift++) {
        x = (x + SIDE + rand() % 3 - 1) % SIDE;
        y = (y + SIDE + rand() % 3 - 1) % SIDE;
        float *&page = pages[y * SIDE + x];
        if (!page) {
            MUST(cudaMalloc(&page, N * sizeof(float)));
            MUST(cudaMemset(page, 0, N * sizeof(float)));
        }
        dig<<<N / 256, 256>>>(page, 0.2f);
    }
    float total = 0, depth;
    for (float *page : pages) {
        if (!page) continue;
        MUST(cudaMemcpy(&depth, page, sizeof depth, cudaMemcpyDeviceToHost));
        total += depth;
        MUST(cudaFree(page));
    }
    printf("summed depth %g\n", total);
}
