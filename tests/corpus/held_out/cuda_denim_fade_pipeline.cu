// Fades denim textures through a chain of passes, and keeps the input of the finishing pass used by later orders.
// expect: finding growth at=leak
#include "must.h"
const int N = 2048 * 2048;
__global__ void blend(const float *in, float *out, float bleach) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = 0.5f * (in[i] + in[(i + 1) % N]) + bleach;
}
static float *fade(const float *in, float bleach, cudaStream_t stream) {
    float *out;
    MUST(cudaMallocAsync((void **)&out, N * sizeof(float), stream)); // @leak
    blend<<<N / 256, 256, 0, stream>>>(in, out, bleach);
    return out;
}
int main() {
    srand(23);
    cudaStream_t stream;
    float *raw, shade = 0;
    MUST(cudaStreamCreate(&stream));
    MUST(cudaMalloc(&raw, N * sizeof(float)));
    MUST(cudaMemsetAsync(raw, 0, N * sizeof(float), stream));
    for (int order = 0; order < 300; order++) {
        float *image = fade(raw, rand() % 100 / 200.0f, stream);
        if (order >= 190) image = fade(image, 0.1f, stream);
        MUST(cudaMemcpyAsync(&shade, image, sizeof shade, cudaMemcpyDeviceToHost, stream));
        MUST(cudaFreeAsync(image, stream));
        MUST(cudaStreamSynchronize(stream));
    }
    printf("last shade %g\n", shade);
    MUST(cudaFree(raw));
    MUST(cudaStreamDestroy(stream));
}
