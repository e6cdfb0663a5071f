// Coarsens an alloy in two 512 MiB fields, and for every fifteenth step's report loses a 1 MiB slice.
// build: -lcublas
// expect: finding growth at=leak
#include <cublas_v2.h>
#include <utility>
#include "../../gpu/must.h"

constexpr int SIDE = 512, PLANE = SIDE * SIDE, CELLS = PLANE * SIDE;

__global__ void quench(float *phase) {
  unsigned i = blockIdx.x * 512 + threadIdx.x;
  phase[i] = 0.1f * sinf(float(i * 2654435761u >> 16));
}

__global__ void allen_cahn(const float *phase, float *next) {
  int i = blockIdx.x * 512 + threadIdx.x;
  float here = phase[i], laplacian = -6 * here;
  for (int stride = 1; stride <= PLANE; stride *= SIDE)
    laplacian += phase[(i + stride) & (CELLS - 1)] + phase[(i - stride) & (CELLS - 1)];
  next[i] = here + 0.1f * (laplacian + here - here * here * here);
}

static float order_parameter(cublasHandle_t blas, const float *phase) {
  float *slice, total;
  MUST(cudaMalloc(&slice, PLANE * sizeof(float)));  // @leak
  MUST(cublasScopy(blas, PLANE, phase + SIDE / 2, SIDE, slice, 1));
  MUST(cublasSasum(blas, PLANE, slice, 1, &total));
  return total / PLANE;
}

int main() {
  cublasHandle_t blas;
  float *phase, *next, order = 0;
  MUST(cublasCreate(&blas));
  MUST(cudaMalloc(&phase, CELLS * sizeof(float)));
  MUST(cudaMalloc(&next, CELLS * sizeof(float)));
  quench<<<CELLS / 512, 512>>>(phase);
  for (int step = 1; step <= 900; step++) {
    allen_cahn<<<CELLS / 512, 512>>>(phase, next);
    std::swap(phase, next);
    if (step % 15 == 0) order = order_parameter(blas, phase);
  }
  printf("order %g\n", order);
  MUST(cudaFree(phase));
  MUST(cudaFree(next));
  MUST(cublasDestroy(blas));
}
