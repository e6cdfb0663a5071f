// Deletes each collision through a base class with no virtual destructor, losing its Thrust vector, then archives.
// expect: finding growth at=leak
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/tabulate.h>
#include <chrono>
#include <memory>
#include <random>
#include <thread>
#include <vector>
#include "../../gpu/must.h"

struct Digitize {
  unsigned seed;
  __host__ __device__ float operator()(unsigned cell) const { return ((cell + seed) * 2654435761u >> 20) * 1e-3f; }
};

struct Collision {
  virtual void unpack(int cells, unsigned seed) = 0;
  virtual float energy() const = 0;
};

struct Shower : Collision {
  thrust::device_vector<float> deposits;
  void unpack(int cells, unsigned seed) override {
    deposits.resize(cells);  // @leak
    thrust::tabulate(deposits.begin(), deposits.end(), Digitize{seed});
  }
  float energy() const override { return thrust::reduce(deposits.begin(), deposits.end()); }
};

int main() {
  std::mt19937 rng(14);
  std::vector<float> energies;
  for (int number = 0; number < 500; number++) {
    std::unique_ptr<Collision> collision(new Shower);
    collision->unpack(80000 + rng() % 240000, number);
    energies.push_back(collision->energy());
  }
  FILE *archive = tmpfile();
  MUST(archive == nullptr);
  for (size_t i = 0; i < energies.size(); i++) {
    fprintf(archive, "%zu,%g\n", i, energies[i]);
    if (i % 50 == 49) std::this_thread::sleep_for(std::chrono::milliseconds(300));  // The archive's rate limit.
  }
  fclose(archive);
}
