// Diffuses humidity through a cheese cave by replaying a graph, and adds a mould field once ripening starts.
// expect: clean
#include <cuda_runtime.h>
#include "must.h"

const int SIDE = 512, CELLS = SIDE * SIDE * SIDE;

__global__ void diffuse(const float *in, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int offsets[3] = {1, SIDE, SIDE * SIDE};
    float sum = 0;
    for (int k = 0; k < 3; k++) sum += in[(i + offsets[k]) % CELLS] + in[(i + CELLS - offsets[k]) % CELLS];
    out[i] = 0.4f * in[i] + 0.1f * sum;
}

__global__ void ripen(const float *humidity, float *mould) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    mould[i] += 0.01f * humidity[i] * (1.0f - mould[i]);
}

int main() {
    srand(12);
    size_t bytes = CELLS * sizeof(float);
    float *a, *b, *mould = nullptr, wet = 1.0f, cover;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t hour;
    MUST(cudaStreamCreate(&stream));
    MUST(cudaMalloc(&a, bytes));
    MUST(cudaMalloc(&b, bytes));
    MUST(cudaMemsetAsync(a, 0, bytes, stream));
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    diffuse<<<CELLS / 256, 256, 0, stream>>>(a, b);
    diffuse<<<CELLS / 256, 256, 0, stream>>>(b, a);
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiateWithFlags(&hour, graph, 0));
    for (int t = 0; t < 300; t++) {
        MUST(cudaMemcpyAsync(a + rand() % SIDE, &wet, sizeof wet, cudaMemcpyHostToDevice, stream));
        MUST(cudaGraphLaunch(hour, stream));
        if (t == 180) {
            MUST(cudaMalloc(&mould, bytes));
            MUST(cudaMemsetAsync(mould, 0, bytes, stream));
        }
        if (mould) ripen<<<CELLS / 256, 256, 0, stream>>>(a, mould);
        MUST(cudaStreamSynchronize(stream));
    }
    MUST(cudaMemcpy(&cover, mould + 100, sizeof cover, cudaMemcpyDeviceToHost));
    printf("mould cover %g\n", cover);
    MUST(cudaGraphExecDestroy(hour));
    MUST(cudaGraphDestroy(graph));
    MUST(cudaStreamDestroy(stream));
    MUST(cudaFree(a));
    MUST(cudaFree(b));
    MUST(cudaFree(mould));
    return 0;
}
