// Builds an orthogonal Krylov basis for a belfry's stiffness matrix, one vector for each iteration.
// expect: clean
// ambiguous: the basis grows with every iteration, but each new vector is orthogonalised against all of it
// build: -lcublas
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <vector>
#include "must.h"

const int N = 1 << 21;

__global__ void stiffness(const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = (2.0f + (float)i / N) * x[i] - (i ? x[i - 1] : 0.0f) - (i + 1 < N ? x[i + 1] : 0.0f);
}

int main() {
    srand(13);
    std::vector<float> start(N);
    for (float &x : start) x = rand() % 2001 / 1000.0f - 1.0f;
    cublasHandle_t blas;
    MUST(cublasCreate(&blas));
    std::vector<float *> basis;
    for (int k = 0; k < 70; k++) {
        float *v, norm;
        MUST(cudaMalloc(&v, N * sizeof(float)));
        if (k == 0) {
            MUST(cudaMemcpy(v, start.data(), N * sizeof(float), cudaMemcpyHostToDevice));
        } else {
            stiffness<<<N / 256, 256>>>(basis.back(), v);
        }
        for (float *q : basis) {
            float h;
            MUST(cublasSdot(blas, N, q, 1, v, 1, &h));
            h = -h;
            MUST(cublasSaxpy(blas, N, &h, q, 1, v, 1));
        }
        MUST(cublasSnrm2(blas, N, v, 1, &norm));
        float scale = 1.0f / norm;
        MUST(cublasSscal(blas, N, &scale, v, 1));
        basis.push_back(v);
        printf("beta[%d] = %.5f\n", k, norm);
    }
    for (float *q : basis) MUST(cudaFree(q));
    MUST(cublasDestroy(blas));
    return 0;
}
