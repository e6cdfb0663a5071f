// A batch job that skips bad recordings. The exception that skips one also skips its cudaFree.
//
//     nvcc -g examples/lost_on_throw.cu -o lost_on_throw
//     LD_PRELOAD=$(culeak lib) ./lost_on_throw [--fixed]
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>

constexpr size_t SAMPLE_BYTES = 16 << 20;

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

static void decode(int recording, float *samples) {
  if (recording % 5 == 4) throw std::runtime_error("the recording is damaged");
  check(cudaMemset(samples, 0, SAMPLE_BYTES));
}

static void process(int recording) {
  float *samples;
  check(cudaMalloc(&samples, SAMPLE_BYTES));
  decode(recording, samples);
  check(cudaFree(samples));
}

static void process_with_owner(int recording) {
  float *owned;
  check(cudaMalloc(&owned, SAMPLE_BYTES));
  std::unique_ptr<float, cudaError_t (*)(void *)> owner(owned, cudaFree);
  decode(recording, owned);
}

int main(int argc, char **argv) {
  bool fixed = argc > 1 && std::string(argv[1]) == "--fixed";
  int skipped = 0;
  for (int recording = 0; recording < 100; recording++) {
    try {
      fixed ? process_with_owner(recording) : process(recording);
    } catch (const std::runtime_error &) {
      skipped++;
    }
  }
  std::printf("skipped %d recordings\n", skipped);
  check(cudaDeviceReset());
}
