// Discharges battery packs at many currents, and keeps each pack's temperature array, which the destructor misses.
// expect: finding growth at=leak
#include "must.h"
const int N = 65536;
struct Pack {
    float *charge, *temperature;
    Pack() {
        MUST(cudaMalloc(&charge, N * sizeof(float)));
        MUST(cudaMalloc(&temperature, N * sizeof(float))); // @leak
        MUST(cudaMemset(charge, 0, N * sizeof(float)));
        MUST(cudaMemset(temperature, 0, N * sizeof(float)));
    }
    ~Pack() { cudaFree(charge); }
};
__global__ void discharge(float *q, float *t, float amps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    q[i] += amps * (1 + 0.001f * t[i]);
    t[i] += 0.01f * amps * amps - 0.02f * t[i];
}
int main() {
    srand(22);
    float hottest = 0;
    for (int trial = 0; trial < 350; trial++) {
        Pack pack;
        float amps = 1 + rand() % 90 / 10.0f, t;
        for (int s = 0; s < 30; s++) discharge<<<N / 256, 256>>>(pack.charge, pack.temperature, amps);
        MUST(cudaMemcpy(&t, pack.temperature, sizeof t, cudaMemcpyDeviceToHost));
        if (t > hottest) hottest = t;
    }
    printf("largest rise %g\n", hottest);
}
