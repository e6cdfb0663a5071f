// Finds the largest eigenvalue of matrices of rising size with cuBLAS and self-freeing buffers.
// expect: clean
// build: -lcublas
#include <cstdio>
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <random>
#include <vector>
#include "must.h"

struct Buffer {
    float *data = nullptr;
    explicit Buffer(const std::vector<float> &host) {
        MUST(cudaMalloc(&data, host.size() * sizeof(float)));
        MUST(cudaMemcpy(data, host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice));
    }
    Buffer(const Buffer &) = delete;
    ~Buffer() { cudaFree(data); }
};

static float largest_eigenvalue(cublasHandle_t blas, const std::vector<float> &matrix, int n) {
    std::vector<float> ones(n, 1.0f);
    Buffer a(matrix), x(ones), y(ones);
    float one = 1, zero = 0, norm = 0;
    for (int k = 0; k < 20; k++) {
        MUST(cublasSgemv(blas, CUBLAS_OP_N, n, n, &one, a.data, n, x.data, 1, &zero, y.data, 1));
        MUST(cublasSnrm2(blas, n, y.data, 1, &norm));
        float inverse = 1 / norm;
        MUST(cublasSscal(blas, n, &inverse, y.data, 1));
        MUST(cublasScopy(blas, n, y.data, 1, x.data, 1));
    }
    return norm;
}

int main() {
    std::mt19937 rng(54);
    std::uniform_real_distribution<float> uniform(0, 1);
    cublasHandle_t blas;
    MUST(cublasCreate(&blas));
    for (int n = 128; n <= 1536; n += 128) {
        std::vector<float> matrix(n * n);
        for (float &value : matrix) value = uniform(rng);
        printf("n = %d: %.2f\n", n, largest_eigenvalue(blas, matrix, n));
    }
    MUST(cublasDestroy(blas));
    return 0;
}
