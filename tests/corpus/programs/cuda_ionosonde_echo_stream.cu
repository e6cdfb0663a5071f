// Smooths ionosonde sweeps on a stream, and keeps the input of the extra pass that only night sweeps get.
// expect: finding growth at=leak
#include <cuda_runtime.h>
#include "must.h"

const int BINS = 3 << 19;

__global__ void receive(float *x, unsigned seed) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] = (((i + seed) * 2246822519u) >> 20) / 4096.0f;
}

__global__ void smooth(const float *in, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = 0.5f * in[i] + 0.25f * (in[(i + 1) % BINS] + in[(i + BINS - 1) % BINS]);
}

static float *smoothed(const float *in, cudaStream_t stream) {
    float *out;
    MUST(cudaMallocAsync((void **)&out, BINS * sizeof(float), stream));  // @leak
    smooth<<<BINS / 256, 256, 0, stream>>>(in, out);
    return out;
}

int main() {
    srand(88);
    cudaStream_t stream;
    MUST(cudaStreamCreate(&stream));
    float *raw;
    MUST(cudaMalloc(&raw, BINS * sizeof(float)));
    double sum = 0;
    for (int sweep = 0; sweep < 288; sweep++) {
        receive<<<BINS / 256, 256, 0, stream>>>(raw, rand());
        float *echo = smoothed(raw, stream);
        bool night = sweep >= 190;
        if (night) echo = smoothed(echo, stream);
        float level;
        MUST(cudaMemcpyAsync(&level, echo + 4000, sizeof level, cudaMemcpyDeviceToHost, stream));
        MUST(cudaFreeAsync(echo, stream));
        MUST(cudaStreamSynchronize(stream));
        sum += level;
    }
    printf("mean echo %.4f\n", sum / 288);
    MUST(cudaFree(raw));
    MUST(cudaStreamDestroy(stream));
    return 0;
}
