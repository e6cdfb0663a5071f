// Benchmarks a cuBLAS product and a cuSOLVER Cholesky factorization over rising sizes.
// build: -lcublas -lcusolver
// expect: quiet
#include <cublas_v2.h>
#include <cusolverDn.h>
#include "../../gpu/must.h"

__global__ void dominant(double *a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n * n) a[i] = i / n == i % n ? n : 1.0 / (1 + i / n + i % n);
}

int main() {
  cublasHandle_t blas;
  cusolverDnHandle_t solver;
  MUST(cublasCreate(&blas));
  MUST(cusolverDnCreate(&solver));
  int *info;
  MUST(cudaMalloc(&info, sizeof(int)));
  const double one = 1, zero = 0;
  for (int n = 64; n <= 2560; n += 64) {
    double *a, *gram, *work;
    int words, failed;
    MUST(cudaMalloc(&a, sizeof(double) * n * n));
    MUST(cudaMalloc(&gram, sizeof(double) * n * n));
    dominant<<<(n * n + 255) / 256, 256>>>(a, n);
    MUST(cusolverDnDpotrf_bufferSize(solver, CUBLAS_FILL_MODE_LOWER, n, gram, n, &words));
    MUST(cudaMalloc(&work, sizeof(double) * (words + 1)));
    for (int repeat = 0; repeat < 4; repeat++) {
      MUST(cublasDgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, a, n, a, n, &zero, gram, n));
      MUST(cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_LOWER, n, gram, n, work, words, info));
    }
    MUST(cudaMemcpy(&failed, info, sizeof failed, cudaMemcpyDeviceToHost));
    MUST(failed);
    MUST(cudaFree(work));
    MUST(cudaFree(gram));
    MUST(cudaFree(a));
  }
  MUST(cudaFree(info));
  MUST(cusolverDnDestroy(solver));
  MUST(cublasDestroy(blas));
}
