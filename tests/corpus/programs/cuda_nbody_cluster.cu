// Integrates a star cluster with direct gravity, using buffers that are allocated once.
// expect: clean
#include <cstdio>
#include <cuda_runtime.h>
#include <random>
#include <utility>
#include <vector>
#include "must.h"

const int STARS = 2048;

__global__ void step(const float3 *now, float3 *next, float3 *velocity, float dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float3 p = now[i], v = velocity[i];
    for (int j = 0; j < STARS; j++) {
        float dx = now[j].x - p.x, dy = now[j].y - p.y, dz = now[j].z - p.z;
        float r = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        float pull = dt * r * r * r / STARS;
        v.x += pull * dx;
        v.y += pull * dy;
        v.z += pull * dz;
    }
    velocity[i] = v;
    next[i] = make_float3(p.x + dt * v.x, p.y + dt * v.y, p.z + dt * v.z);
}

int main() {
    std::mt19937 rng(53);
    std::normal_distribution<float> normal;
    std::vector<float3> stars(STARS);
    for (auto &s : stars) s = make_float3(normal(rng), normal(rng), normal(rng));
    size_t bytes = STARS * sizeof(float3);
    float3 *now, *next, *velocity;
    MUST(cudaMalloc(&now, bytes));
    MUST(cudaMalloc(&next, bytes));
    MUST(cudaMalloc(&velocity, bytes));
    MUST(cudaMemset(velocity, 0, bytes));
    MUST(cudaMemcpy(now, stars.data(), bytes, cudaMemcpyHostToDevice));
    for (int t = 0; t < 400; t++) {
        step<<<STARS / 128, 128>>>(now, next, velocity, 0.005f);
        std::swap(now, next);
    }
    MUST(cudaMemcpy(stars.data(), now, bytes, cudaMemcpyDeviceToHost));
    printf("first star at %.3f %.3f %.3f\n", stars[0].x, stars[0].y, stars[0].z);
    MUST(cudaFree(now));
    MUST(cudaFree(next));
    MUST(cudaFree(velocity));
    return 0;
}
