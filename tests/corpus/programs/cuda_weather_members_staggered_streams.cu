// Propagates the covariances of 16 forecast members, which start in turn, each with its own stream and cuBLAS handle.
// build: -lcublas
// expect: clean
#include <cublas_v2.h>
#include <vector>
#include "../../gpu/must.h"

constexpr int N = 256, MEMBERS = 16;
struct Member { cudaStream_t stream; cublasHandle_t blas; };

__global__ void banded(float *matrix, float scale) {
  int row = threadIdx.x, column = blockIdx.x;
  matrix[column * N + row] = abs(row - column) <= 1 ? scale : 0;
}

int main() {
  float *model, *covariances, *scratch;
  MUST(cudaMalloc(&model, N * N * sizeof(float)));
  MUST(cudaMalloc(&covariances, MEMBERS * N * N * sizeof(float)));
  MUST(cudaMalloc(&scratch, MEMBERS * N * N * sizeof(float)));
  banded<<<N, N>>>(model, 0.333f);
  MUST(cudaDeviceSynchronize());
  std::vector<Member> members;
  const float one = 1, zero = 0;
  for (int hour = 0; hour < 480; hour++) {
    if (hour % 24 == 0 && members.size() < MEMBERS) {
      Member member;
      MUST(cudaStreamCreateWithFlags(&member.stream, cudaStreamNonBlocking));
      MUST(cublasCreate(&member.blas));
      MUST(cublasSetStream(member.blas, member.stream));
      banded<<<N, N, 0, member.stream>>>(covariances + members.size() * N * N, 1 + 0.01f * hour);
      members.push_back(member);
    }
    for (size_t m = 0; m < members.size(); m++) {
      float *p = covariances + m * N * N, *t = scratch + m * N * N;
      MUST(cublasSgemm(members[m].blas, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, model, N, p, N, &zero, t, N));
      MUST(cublasSgemm(members[m].blas, CUBLAS_OP_N, CUBLAS_OP_T, N, N, N, &one, t, N, model, N, &zero, p, N));
    }
    if (hour % 6 == 5) MUST(cudaDeviceSynchronize());
  }
  for (Member &member : members) {
    MUST(cublasDestroy(member.blas));
    MUST(cudaStreamDestroy(member.stream));
  }
  for (float *buffer : {model, covariances, scratch}) MUST(cudaFree(buffer));
}
