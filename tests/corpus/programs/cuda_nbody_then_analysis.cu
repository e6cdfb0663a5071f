// Loses an N-body force buffer at every step, then spends three seconds on pair statistics on the CPU.
// expect: finding growth at=leak
#include <chrono>
#include <cmath>
#include <random>
#include <vector>
#include "../../gpu/must.h"

const int bodies = 16384;

__global__ void attract(const float4 *position, float4 *force) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 p = position[i], f = make_float4(0, 0, 0, 0);
  for (int j = 0; j < bodies; j++) {
    float4 q = position[j];
    float x = q.x - p.x, y = q.y - p.y, z = q.z - p.z;
    float r = rsqrtf(x * x + y * y + z * z + 0.01f), s = q.w * r * r * r;
    f.x += x * s, f.y += y * s, f.z += z * s;
  }
  force[i] = f;
}

__global__ void advance(float4 *position, float4 *velocity, const float4 *force, float dt) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 &p = position[i], &v = velocity[i];
  v.x += dt * force[i].x, v.y += dt * force[i].y, v.z += dt * force[i].z;
  p.x += dt * v.x, p.y += dt * v.y, p.z += dt * v.z;
}

int main() {
  std::mt19937 rng(23);
  std::normal_distribution<float> normal;
  std::vector<float4> host(bodies);
  for (float4 &p : host) p = make_float4(normal(rng), normal(rng), normal(rng), 1.0f / bodies);
  const size_t bytes = bodies * sizeof(float4);
  float4 *position, *velocity, *force = nullptr;
  MUST(cudaMalloc(&position, bytes));
  MUST(cudaMalloc(&velocity, bytes));
  MUST(cudaMemcpy(position, host.data(), bytes, cudaMemcpyHostToDevice));
  MUST(cudaMemset(velocity, 0, bytes));
  for (int step = 0; step < 250; step++) {
    MUST(cudaMalloc(&force, bytes));  // @leak
    attract<<<bodies / 128, 128>>>(position, force);
    advance<<<bodies / 128, 128>>>(position, velocity, force, 0.01f);
  }
  MUST(cudaMemcpy(host.data(), position, bytes, cudaMemcpyDeviceToHost));

  double separation = 0;
  long pairs = 0;
  auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  for (; std::chrono::steady_clock::now() < deadline; pairs++) {
    float4 p = host[rng() % bodies], q = host[rng() % bodies];
    separation += std::sqrt((p.x - q.x) * (p.x - q.x) + (p.y - q.y) * (p.y - q.y) + (p.z - q.z) * (p.z - q.z));
  }
  printf("mean separation %.2f\n", separation / pairs);
  MUST(cudaFree(force));
  MUST(cudaFree(velocity));
  MUST(cudaFree(position));
}
