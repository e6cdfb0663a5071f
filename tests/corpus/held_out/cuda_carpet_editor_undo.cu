// Applies edits to a carpet pattern with an undo history of at most forty versions.
// expect: clean
#include <deque>
#include "must.h"
const int N = 1536 * 1536;
__global__ void paint(unsigned char *knots, int period, int colour) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i % period == 0) knots[i] = colour;
}
int main() {
    srand(30);
    unsigned char *pattern, corner;
    std::deque<unsigned char *> history;
    MUST(cudaMalloc(&pattern, N));
    MUST(cudaMemset(pattern, 0, N));
    for (int edit = 0; edit < 400; edit++) {
        if (rand() % 5 == 0 && !history.empty()) {
            MUST(cudaFree(pattern));
            pattern = history.back();
            history.pop_back();
            continue;
        }
        unsigned char *saved;
        MUST(cudaMalloc(&saved, N));
        MUST(cudaMemcpy(saved, pattern, N, cudaMemcpyDeviceToDevice));
        history.push_back(saved);
        if (history.size() > 40) {
            MUST(cudaFree(history.front()));
            history.pop_front();
        }
        paint<<<N / 256, 256>>>(pattern, 2 + rand() % 50, rand() % 256);
    }
    MUST(cudaMemcpy(&corner, pattern, 1, cudaMemcpyDeviceToHost));
    printf("corner colour %d\n", corner);
    for (auto *saved : history) MUST(cudaFree(saved));
    MUST(cudaFree(pattern));
}
