// Moves a school of herring whose size changes each week, and keeps the old array at every resize.
// expect: finding growth at=leak
#include "must.h"
__global__ void swim(float2 *fish, int n, float time) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    fish[i].x += 0.01f * cosf(time + i + fish[i].y);
    fish[i].y += 0.01f * sinf(time + i + fish[i].x);
}
static void resize(float2 **fish, int *n, int wanted) {
    float2 *next;
    MUST(cudaMalloc(&next, wanted * sizeof(float2))); // @leak
    MUST(cudaMemset(next, 0, wanted * sizeof(float2)));
    int kept = *n < wanted ? *n : wanted;
    if (kept) MUST(cudaMemcpy(next, *fish, kept * sizeof(float2), cudaMemcpyDeviceToDevice));
    *fish = next;
    *n = wanted;
}
int main() {
    srand(24);
    float2 *fish = nullptr, first;
    int n = 0;
    for (int day = 0; day < 364; day++) {
        if (day % 7 == 0) resize(&fish, &n, 2000000 + rand() % 2000000);
        for (int h = 0; h < 8; h++) swim<<<(n + 255) / 256, 256>>>(fish, n, day + h / 8.0f);
    }
    MUST(cudaMemcpy(&first, fish, sizeof first, cudaMemcpyDeviceToHost));
    printf("first fish at %g %g\n", first.x, first.y);
    MUST(cudaFree(fish));
}
