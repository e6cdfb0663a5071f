// Transforms batches of signals of varying shapes, keeping the eight most recently used cuFFT plans.
// build: -lcufft
// expect: quiet
#include <cufft.h>
#include <list>
#include <random>
#include "../../gpu/must.h"

struct Plan { int length, batch; cufftHandle handle; };
static std::list<Plan> recent;

static cufftHandle plan_for(int length, int batch) {
  for (auto it = recent.begin(); it != recent.end(); ++it)
    if (it->length == length && it->batch == batch) {
      recent.splice(recent.begin(), recent, it);
      return recent.front().handle;
    }
  if (recent.size() == 8) {
    MUST(cufftDestroy(recent.back().handle));
    recent.pop_back();
  }
  Plan plan = {length, batch, 0};
  MUST(cufftPlan1d(&plan.handle, length, CUFFT_C2C, batch));
  recent.push_front(plan);
  return plan.handle;
}

int main() {
  std::mt19937 rng(3);
  cufftComplex *signal;
  MUST(cudaMalloc(&signal, 16 * MiB));
  MUST(cudaMemset(signal, 0, 16 * MiB));
  for (int request = 0; request < 300; request++) {
    int length = 1 << (15 + rng() % 4), batch = 1 + rng() % 4;
    cufftHandle plan = plan_for(length, batch);
    MUST(cufftExecC2C(plan, signal, signal, CUFFT_FORWARD));
    MUST(cufftExecC2C(plan, signal, signal, CUFFT_INVERSE));
    MUST(cudaDeviceSynchronize());
  }
  for (Plan &plan : recent) MUST(cufftDestroy(plan.handle));
  MUST(cudaFree(signal));
}
