// Finds daily quantiles of pollen grain sizes with Thrust, on samples that swell toward the peak of the season.
// expect: clean
#include <cuda_runtime.h>
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include "must.h"

__global__ void measure(float *microns, int n, unsigned seed) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned h = (i + seed) * 2654435761u;
    h = (h ^ (h >> 15)) * 2246822519u;
    microns[i] = 10.0f * expf(2.0f * (h >> 8) / 16777216.0f);
}

static void report(int day, int grains) {
    thrust::device_vector<float> sizes(grains);
    measure<<<(grains + 255) / 256, 256>>>(thrust::raw_pointer_cast(sizes.data()), grains, rand());
    MUST(cudaGetLastError());
    thrust::sort(sizes.begin(), sizes.end());
    float median = sizes[grains / 2], coarse = sizes[grains - grains / 20];
    printf("day %d: median %.1f, 95th percentile %.1f\n", day, median, coarse);
}

int main() {
    srand(101);
    for (int day = 0; day < 100; day++) {
        int season = day < 80 ? day : 80 - 2 * (day - 80);
        report(day, 1000000 + 400000 * season + rand() % 500000);
    }
    return 0;
}
