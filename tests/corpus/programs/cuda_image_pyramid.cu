// Builds an image pyramid for every frame; the clean-up loop starts at level 1 and misses the full-size level.
// expect: finding growth at=leak
#include <cstdio>
#include <cuda_runtime.h>
#include "must.h"

const int LEVELS = 4, SIDE = 1024;

struct Level {
    unsigned char *pixels;
    size_t pitch;
    int side;
};

__global__ void halve(Level from, Level to) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    if (x >= to.side) return;
    const unsigned char *p = from.pixels + 2 * y * from.pitch + 2 * x;
    to.pixels[y * to.pitch + x] = (p[0] + p[1] + p[from.pitch] + p[from.pitch + 1]) / 4;
}

static Level make_level(int side) {
    Level level = {nullptr, 0, side};
    MUST(cudaMallocPitch((void **)&level.pixels, &level.pitch, side, side)); // @leak
    return level;
}

int main() {
    for (int frame = 0; frame < 120; frame++) {
        Level pyramid[LEVELS];
        for (int l = 0; l < LEVELS; l++) pyramid[l] = make_level(SIDE >> l);
        MUST(cudaMemset2D(pyramid[0].pixels, pyramid[0].pitch, frame, SIDE, SIDE));
        for (int l = 1; l < LEVELS; l++) {
            dim3 grid(pyramid[l].side / 128, pyramid[l].side);
            halve<<<grid, 128>>>(pyramid[l - 1], pyramid[l]);
        }
        unsigned char corner;
        MUST(cudaMemcpy(&corner, pyramid[LEVELS - 1].pixels, 1, cudaMemcpyDeviceToHost));
        if (frame % 30 == 0) printf("frame %d: brightness %d\n", frame, corner);
        for (int l = 1; l < LEVELS; l++) MUST(cudaFree(pyramid[l].pixels));
    }
    return 0;
}
