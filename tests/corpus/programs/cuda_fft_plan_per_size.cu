// Caches a cuFFT plan for every length of recording that it meets, without bound, and destroys them at the end.
// build: -lcufft
// expect: finding growth at=leak
#include <cufft.h>
#include <map>
#include <random>
#include "../../gpu/must.h"

int main() {
  const int shortest = 70000, longest = 130000;
  std::mt19937 rng(29);
  std::map<int, cufftHandle> plans;
  cufftComplex *signal;
  const size_t bytes = sizeof(cufftComplex) * longest;
  MUST(cudaMalloc(&signal, bytes));
  MUST(cudaMemset(signal, 0, bytes));
  for (int recording = 0; recording < 80; recording++) {
    int length = shortest + rng() % (longest - shortest);
    if (!plans.count(length)) MUST(cufftPlan1d(&plans[length], length, CUFFT_C2C, 1));  // @leak
    for (int window = 0; window < 10; window++) MUST(cufftExecC2C(plans[length], signal, signal, CUFFT_FORWARD));
    MUST(cudaDeviceSynchronize());
  }
  for (auto &entry : plans) MUST(cufftDestroy(entry.second));
  MUST(cudaFree(signal));
}
