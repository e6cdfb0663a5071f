// Builds a multigrid hierarchy for a Poisson problem, then runs V-cycles that allocate nothing.
// expect: quiet
#include <vector>
#include "../../gpu/must.h"

struct Level { int n; float *u, *f, *r; };

__global__ void fill(float *a, int n, float value) { a[blockIdx.x * n + threadIdx.x] = value; }

__device__ float neighbours(const float *u, int n, int x, int y) {
  return (x ? u[y * n + x - 1] : 0) + (x < n - 1 ? u[y * n + x + 1] : 0) +
         (y ? u[(y - 1) * n + x] : 0) + (y < n - 1 ? u[(y + 1) * n + x] : 0);
}

__global__ void relax(Level l, int colour) {
  int x = threadIdx.x, y = blockIdx.x, i = y * l.n + x;
  if ((x + y) % 2 == colour) l.u[i] = 0.25f * (neighbours(l.u, l.n, x, y) + l.f[i]);
}

__global__ void residual(Level l) {
  int x = threadIdx.x, y = blockIdx.x, i = y * l.n + x;
  l.r[i] = l.f[i] + neighbours(l.u, l.n, x, y) - 4 * l.u[i];
}

__global__ void coarsen(Level fine, Level coarse) {
  int i = blockIdx.x * coarse.n + threadIdx.x;
  coarse.f[i] = 4 * fine.r[(2 * blockIdx.x + 1) * fine.n + 2 * threadIdx.x + 1];
  coarse.u[i] = 0;
}

__global__ void correct(Level fine, Level coarse) {
  int x = min((int)threadIdx.x / 2, coarse.n - 1), y = min((int)blockIdx.x / 2, coarse.n - 1);
  fine.u[blockIdx.x * fine.n + threadIdx.x] += 0.5f * coarse.u[y * coarse.n + x];
}

static float *grid(int n, float value) {
  float *a;
  MUST(cudaMalloc(&a, sizeof(float) * n * n));
  fill<<<n, n>>>(a, n, value);
  return a;
}

static void cycle(const std::vector<Level> &levels, size_t depth) {
  Level l = levels[depth];
  for (int pass = 0; pass < 2; pass++) relax<<<l.n, l.n>>>(l, pass);
  if (depth + 1 == levels.size()) return;
  Level coarse = levels[depth + 1];
  residual<<<l.n, l.n>>>(l);
  coarsen<<<coarse.n, coarse.n>>>(l, coarse);
  cycle(levels, depth + 1);
  correct<<<l.n, l.n>>>(l, coarse);
  for (int pass = 0; pass < 2; pass++) relax<<<l.n, l.n>>>(l, pass);
}

int main() {
  std::vector<Level> levels;
  for (int n = 1023; n >= 3; n /= 2) levels.push_back({n, grid(n, 0), grid(n, 1e-6f), grid(n, 0)});
  for (int i = 0; i < 400; i++) cycle(levels, 0);
  MUST(cudaDeviceSynchronize());
  for (Level &l : levels) {
    MUST(cudaFree(l.u));
    MUST(cudaFree(l.f));
    MUST(cudaFree(l.r));
  }
}
