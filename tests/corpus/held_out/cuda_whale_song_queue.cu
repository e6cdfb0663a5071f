// Processes hydrophone clips through a queue that backs up during a burst and then drains.
// expect: clean
#include <deque>
#include "must.h"
const int N = 1 << 19;
__global__ void listen_to(float *x, float pitch) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] = sinf(pitch * i);
}
__global__ void compress(float *x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] = log1pf(x[i] * x[i]);
}
int main() {
    srand(28);
    std::deque<float *> queue;
    float total = 0, level;
    for (int tick = 0; tick < 500 || !queue.empty(); tick++) {
        int arrivals = tick >= 500 ? 0 : (tick > 100 && tick < 260) ? 3 : 1;
        for (int a = 0; a < arrivals; a++) {
            float *clip;
            MUST(cudaMalloc(&clip, N * sizeof(float)));
            listen_to<<<N / 256, 256>>>(clip, rand() % 100 / 500.0f);
            queue.push_back(clip);
        }
        for (int w = 0; w < 2 && !queue.empty(); w++) {
            compress<<<N / 256, 256>>>(queue.front());
            MUST(cudaMemcpy(&level, queue.front() + 9, sizeof level, cudaMemcpyDeviceToHost));
            total += level;
            MUST(cudaFree(queue.front()));
            queue.pop_front();
        }
    }
    printf("total level %g\n", total);
}
