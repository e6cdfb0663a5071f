// Finds the dominant eigenvalue of several reactor core matrices by power iteration.
// expect: clean
// build: -lcublas
#include <cublas_v2.h>
#include "must.h"
__global__ void fill(float *a, int n, unsigned seed) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = ((i * 2654435761u + seed) >> 24) / 256.0f;
}
int main() {
    srand(27);
    cublasHandle_t blas;
    MUST(cublasCreate(&blas));
    for (int n = 2048; n <= 20480; n += 2048) {
        float *a, *x, *y, k = 1, zero = 0;
        MUST(cudaMalloc(&a, sizeof(float) * n * n));
        MUST(cudaMalloc(&x, sizeof(float) * n));
        MUST(cudaMalloc(&y, sizeof(float) * n));
        fill<<<n * n / 256, 256>>>(a, n * n, rand());
        fill<<<n / 256, 256>>>(x, n, rand());
        for (int it = 0; it < 40; it++) {
            float scale = 1 / k;
            MUST(cublasSgemv(blas, CUBLAS_OP_N, n, n, &scale, a, n, x, 1, &zero, y, 1));
            MUST(cublasSnrm2(blas, n, y, 1, &k));
            MUST(cublasScopy(blas, n, y, 1, x, 1));
        }
        printf("%d cells: k = %g\n", n, 2 * k / n);
        MUST(cudaFree(a));
        MUST(cudaFree(x));
        MUST(cudaFree(y));
    }
    MUST(cublasDestroy(blas));
}
