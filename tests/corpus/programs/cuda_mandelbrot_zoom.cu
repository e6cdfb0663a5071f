// Renders a Mandelbrot zoom into managed memory, with a fresh picture for every frame.
// expect: clean
#include <cstdio>
#include <cuda_runtime.h>
#include "must.h"

const int SIDE = 512, LIMIT = 200;

__global__ void render(int *picture, float span) {
    int px = threadIdx.x, py = blockIdx.x, k = 0;
    float cr = -0.7436f + span * (px / (float)SIDE - 0.5f), ci = 0.1318f + span * (py / (float)SIDE - 0.5f);
    float x = 0, y = 0;
    for (; k < LIMIT && x * x + y * y < 4; k++) {
        float t = x * x - y * y + cr;
        y = 2 * x * y + ci;
        x = t;
    }
    picture[py * SIDE + px] = k;
}

int main() {
    float span = 3;
    for (int frame = 0; frame < 60; frame++, span *= 0.9f) {
        int *picture, inside = 0;
        MUST(cudaMallocManaged(&picture, SIDE * SIDE * sizeof(int)));
        render<<<SIDE, SIDE>>>(picture, span);
        MUST(cudaDeviceSynchronize());
        for (int i = 0; i < SIDE * SIDE; i++) inside += picture[i] == LIMIT;
        if (frame % 10 == 0) printf("frame %d: %d points inside\n", frame, inside);
        MUST(cudaFree(picture));
    }
    return 0;
}
