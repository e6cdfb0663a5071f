// Counts lines in log files of many sizes, enlarging one shared workspace whenever a file does not fit.
// expect: clean
#include <cstdio>
#include <cuda_runtime.h>
#include <random>
#include <string>
#include "must.h"

__global__ void count_lines(const char *text, size_t n, int *lines) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && text[i] == '\n') atomicAdd(lines, 1);
}

static char *workspace = nullptr;
static size_t capacity = 0;

static void reserve(size_t bytes) {
    if (bytes <= capacity) return;
    MUST(cudaFree(workspace));
    capacity = bytes + bytes / 4;
    MUST(cudaMalloc(&workspace, capacity));
}

int main() {
    std::mt19937 rng(55);
    int *lines, total = 0;
    MUST(cudaMalloc(&lines, sizeof(int)));
    MUST(cudaMemset(lines, 0, sizeof(int)));
    for (int day = 0; day < 120; day++) {
        std::string text(100000 + rng() % (500000 + 60000 * day), 'x');
        for (size_t i = 79; i < text.size(); i += 80) text[i] = '\n';
        reserve(text.size());
        MUST(cudaMemcpy(workspace, text.data(), text.size(), cudaMemcpyHostToDevice));
        count_lines<<<(unsigned)((text.size() + 255) / 256), 256>>>(workspace, text.size(), lines);
        MUST(cudaDeviceSynchronize());
    }
    MUST(cudaMemcpy(&total, lines, sizeof(int), cudaMemcpyDeviceToHost));
    printf("%d lines, workspace of %zu bytes\n", total, capacity);
    MUST(cudaFree(workspace));
    MUST(cudaFree(lines));
    return 0;
}
