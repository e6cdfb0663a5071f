// Multiplies sparse matrices of many sizes with cuSPARSE, and skips a free when it rejects an input.
// build: -lcusparse
// expect: finding growth at=leak
#include <cusparse.h>
#include <random>
#include "../../gpu/must.h"

__global__ void diagonal(int *offsets, int *columns, float *values, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n) offsets[i] = i;
  if (i < n) columns[i] = i, values[i] = 2;
}

static bool multiply(cusparseHandle_t sparse, int n, int vector_length, float *x, float *y) {
  int *storage;
  MUST(cudaMalloc(&storage, (3 * n + 4) * sizeof(int)));  // @leak
  int *columns = storage, *offsets = storage + 2 * n;
  float *values = (float *)(storage + n);
  diagonal<<<n / 256 + 1, 256>>>(offsets, columns, values, n);
  if (vector_length != n) return false;

  cusparseSpMatDescr_t a;
  cusparseDnVecDescr_t in, out;
  MUST(cusparseCreateCsr(&a, n, n, n, offsets, columns, values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                         CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  MUST(cusparseCreateDnVec(&in, n, x, CUDA_R_32F));
  MUST(cusparseCreateDnVec(&out, n, y, CUDA_R_32F));
  const float one = 1, zero = 0;
  size_t bytes;
  void *work;
  MUST(cusparseSpMV_bufferSize(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a, in, &zero, out, CUDA_R_32F,
                               CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
  MUST(cudaMalloc(&work, bytes + 16));
  MUST(cusparseSpMV(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a, in, &zero, out, CUDA_R_32F,
                    CUSPARSE_SPMV_ALG_DEFAULT, work));
  MUST(cudaDeviceSynchronize());
  MUST(cusparseDestroyDnVec(in));
  MUST(cusparseDestroyDnVec(out));
  MUST(cusparseDestroySpMat(a));
  MUST(cudaFree(work));
  MUST(cudaFree(storage));
  return true;
}

int main() {
  std::mt19937 rng(17);
  cusparseHandle_t sparse;
  float *x, *y;
  MUST(cusparseCreate(&sparse));
  MUST(cudaMalloc(&x, 4 * MiB));
  MUST(cudaMalloc(&y, 4 * MiB));
  MUST(cudaMemset(x, 0, 4 * MiB));
  MUST(cudaMemset(y, 0, 4 * MiB));
  int rejected = 0;
  for (int input = 0; input < 500; input++) {
    int n = 1024 * (100 + rng() % 400);
    rejected += !multiply(sparse, n, rng() % 9 ? n : n - 1, x, y);
  }
  printf("%d rejected\n", rejected);
  MUST(cudaFree(x));
  MUST(cudaFree(y));
  MUST(cusparseDestroy(sparse));
}
