// Stores the states of a nonlinear diffusion, then walks back through them for the sensitivity to the start.
// expect: clean
// ambiguous: the forward states pile up and are each used once in the backward pass
#include <cstdio>
#include <cuda_runtime.h>
#include <utility>
#include <vector>
#include "must.h"

const int N = 1 << 18, STEPS = 100;

__device__ float laplacian(const float *u, int i) { return u[(i + 1) % N] + u[(i + N - 1) % N] - 2 * u[i]; }

__global__ void forward(const float *u, float *next) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    next[i] = u[i] + 0.2f * laplacian(u, i) + 0.01f * u[i] * (1 - u[i]);
}

__global__ void backward(const float *u, const float *adjoint, float *earlier) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    earlier[i] = adjoint[i] + 0.2f * laplacian(adjoint, i) + 0.01f * (1 - 2 * u[i]) * adjoint[i];
}

static float *new_field() {
    float *field;
    MUST(cudaMalloc(&field, N * sizeof(float)));
    return field;
}

int main() {
    std::vector<float> host(N);
    for (int i = 0; i < N; i++) host[i] = (i % 1000) / 1000.0f;
    std::vector<float *> states{new_field()};
    MUST(cudaMemcpy(states[0], host.data(), N * sizeof(float), cudaMemcpyHostToDevice));
    for (int t = 0; t < STEPS; t++) {
        states.push_back(new_field());
        forward<<<N / 256, 256>>>(states[t], states[t + 1]);
    }
    float *adjoint = states.back(), *earlier = new_field();
    for (int t = STEPS - 1; t >= 0; t--) {
        backward<<<N / 256, 256>>>(states[t], adjoint, earlier);
        MUST(cudaDeviceSynchronize());
        MUST(cudaFree(states[t]));
        std::swap(adjoint, earlier);
    }
    MUST(cudaMemcpy(host.data(), adjoint, N * sizeof(float), cudaMemcpyDeviceToHost));
    printf("sensitivity at cell 500: %.5f\n", host[500]);
    MUST(cudaFree(adjoint));
    MUST(cudaFree(earlier));
    return 0;
}
