// Counts oversize rock in conveyor frames, and keeps the frame buffer whenever an empty belt returns early.
// expect: finding growth at=leak
#include "must.h"
const int N = 1920 * 1080;
__global__ void capture(float *p, unsigned seed, float load) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < N) p[i] = load * ((i * 2654435761u + seed) >> 24);
}
__global__ void oversize(const float *p, int *count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < N && p[i] > 250) atomicAdd(count, 1);
}
static int inspect(int *count, float load) {
    float *frame;
    MUST(cudaMalloc(&frame, N * sizeof(float))); // @leak
    MUST(cudaMemset(count, 0, sizeof(int)));
    capture<<<(N + 255) / 256, 256>>>(frame, rand(), load);
    oversize<<<(N + 255) / 256, 256>>>(frame, count);
    int found;
    MUST(cudaMemcpy(&found, count, sizeof(int), cudaMemcpyDeviceToHost));
    if (found == 0) return 0;
    MUST(cudaFree(frame));
    return found;
}
int main() {
    srand(20);
    int *count;
    MUST(cudaMalloc(&count, sizeof(int)));
    long total = 0;
    for (int f = 0; f < 600; f++) total += inspect(count, rand() % 8 ? 1.0f : 0.1f);
    printf("oversize pixels %ld\n", total);
    MUST(cudaFree(count));
}
