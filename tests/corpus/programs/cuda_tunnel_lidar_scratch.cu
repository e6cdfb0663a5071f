// Checks tunnel lidar scans for clearance, with one scratch buffer that is replaced when a larger scan arrives.
// expect: clean
#include <cuda_runtime.h>
#include "must.h"

__global__ void scan(float2 *points, int n, float squeeze) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) points[i] = make_float2(4.0f * cosf(i * 0.001f), (4.0f - squeeze) * sinf(i * 0.001f));
}

__global__ void intrusions(const float2 *points, int n, unsigned *count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && hypotf(points[i].x, points[i].y) < 3.905f) atomicAdd(count, 1u);
}

int main() {
    srand(27);
    float2 *points = nullptr;
    size_t capacity = 0;
    unsigned *count, found = 0;
    MUST(cudaMalloc(&count, sizeof *count));
    MUST(cudaMemset(count, 0, sizeof *count));
    for (int ring = 0; ring < 300; ring++) {
        int n = 500000 + rand() % (1000000 + 300000 * (ring < 120 ? ring : 120));
        if ((size_t)n > capacity) {
            MUST(cudaFree(points));
            capacity = (size_t)n + n / 4;
            MUST(cudaMalloc(&points, capacity * sizeof(float2)));
        }
        scan<<<(n + 255) / 256, 256>>>(points, n, 0.001f * (rand() % 100));
        intrusions<<<(n + 255) / 256, 256>>>(points, n, count);
        MUST(cudaMemcpy(&found, count, sizeof found, cudaMemcpyDeviceToHost));
    }
    printf("%u points inside the gauge\n", found);
    MUST(cudaFree(points));
    MUST(cudaFree(count));
    return 0;
}
