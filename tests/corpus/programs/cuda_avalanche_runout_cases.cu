// Runs avalanche runout cases, and keeps each case's friction array because the destructor misses that member.
// expect: finding growth at=leak
#include <cuda_runtime.h>
#include "must.h"

const int GRAINS = 1 << 18;

__global__ void release(float2 *state, float *friction, float mu) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    state[i] = make_float2(0.0f, 1.0f);
    friction[i] = mu + 0.05f * ((i * 2654435761u) >> 22) / 1024.0f;
}

__global__ void slide(float2 *state, const float *friction) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float2 s = state[i];
    float angle = 0.7f * expf(-s.x / 300.0f);
    s.y = fmaxf(0.0f, s.y + 9.81f * (sinf(angle) - friction[i] * cosf(angle)));
    s.x += s.y;
    state[i] = s;
}

struct Snowpack {
    float2 *state;
    float *friction;
    explicit Snowpack(float mu) {
        MUST(cudaMalloc(&state, GRAINS * sizeof(float2)));
        MUST(cudaMalloc(&friction, GRAINS * sizeof(float)));  // @leak
        release<<<GRAINS / 256, 256>>>(state, friction, mu);
    }
    ~Snowpack() { cudaFree(state); }
};

int main() {
    srand(77);
    float longest = 0;
    for (int run = 0; run < 80; run++) {
        Snowpack snow(0.15f + 0.002f * (rand() % 100));
        for (int t = 0; t < 60; t++) slide<<<GRAINS / 256, 256>>>(snow.state, snow.friction);
        float2 front;
        MUST(cudaMemcpy(&front, snow.state, sizeof front, cudaMemcpyDeviceToHost));
        if (front.x > longest) longest = front.x;
    }
    printf("longest runout %.0f m\n", longest);
    return 0;
}
