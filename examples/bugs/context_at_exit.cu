// A short job that exits with its context alive, after kaldi-asr/kaldi#473. With a faulty driver, each such exit cost
// the machine 30 MB until it was rebooted, and a recipe runs thousands of them.
//
//     nvcc -g examples/bugs/context_at_exit.cu -o context_at_exit
//     LD_PRELOAD=$(culeak lib) ./context_at_exit [--fixed]
//
// CULEAK_RESET_AT_EXIT=1 does what --fixed does, for a program that cannot be rebuilt.
#include <cuda_runtime.h>

#include <string>

int main(int argc, char **argv) {
  constexpr size_t FEATURE_BYTES = 8 << 20;
  float *features;
  if (cudaSetDevice(0) || cudaMalloc(&features, FEATURE_BYTES)) return 1;
  if (cudaMemset(features, 0, FEATURE_BYTES) || cudaFree(features)) return 1;
  if (argc > 1 && std::string(argv[1]) == "--fixed") return cudaDeviceReset();
}
