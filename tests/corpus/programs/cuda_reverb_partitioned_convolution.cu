// Transforms a hall's impulse response as 160 partitions with a delay slot each, then convolves without allocating.
// build: -lcufft
// expect: quiet
#include <cufft.h>
#include <vector>
#include "../../gpu/must.h"

constexpr int LENGTH = 4096, CHANNELS = 16, BINS = (LENGTH / 2 + 1) * CHANNELS, PARTITIONS = 160;

__global__ void synthesize(float *samples, int block, float gain) {
  int i = blockIdx.x * 256 + threadIdx.x;
  samples[i] = i % LENGTH < LENGTH / 2 ? gain * sinf(0.01f * i * (1 + block % 7)) : 0;
}

__global__ void accumulate(const cufftComplex *filter, const cufftComplex *input, cufftComplex *sum) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < BINS) sum[i] = cuCaddf(sum[i], cuCmulf(filter[i], input[i]));
}

static cufftComplex *silent_spectrum() {
  cufftComplex *spectrum;
  MUST(cudaMalloc(&spectrum, BINS * sizeof(cufftComplex)));
  MUST(cudaMemset(spectrum, 0, BINS * sizeof(cufftComplex)));
  return spectrum;
}

int main() {
  cufftHandle forward, inverse;
  float *samples;
  MUST(cufftPlan1d(&forward, LENGTH, CUFFT_R2C, CHANNELS));
  MUST(cufftPlan1d(&inverse, LENGTH, CUFFT_C2R, CHANNELS));
  MUST(cudaMalloc(&samples, LENGTH * CHANNELS * sizeof(float)));
  std::vector<cufftComplex *> filters, delays;
  for (int part = 0; part < PARTITIONS; part++) {
    filters.push_back(silent_spectrum());
    delays.push_back(silent_spectrum());
    synthesize<<<LENGTH * CHANNELS / 256, 256>>>(samples, part, expf(-0.04f * part));
    MUST(cufftExecR2C(forward, samples, filters.back()));
  }
  cufftComplex *sum = silent_spectrum();
  std::vector<float> output(LENGTH * CHANNELS);
  for (int block = 0; block < 200; block++) {
    synthesize<<<LENGTH * CHANNELS / 256, 256>>>(samples, block, 0.5f);
    MUST(cufftExecR2C(forward, samples, delays[block % PARTITIONS]));
    MUST(cudaMemset(sum, 0, BINS * sizeof(cufftComplex)));
    for (int part = 0; part < PARTITIONS; part++)
      accumulate<<<(BINS + 255) / 256, 256>>>(filters[part], delays[(block + PARTITIONS - part) % PARTITIONS], sum);
    MUST(cufftExecC2R(inverse, sum, samples));
    MUST(cudaMemcpy(output.data(), samples, output.size() * sizeof(float), cudaMemcpyDeviceToHost));
  }
  for (cufftComplex *filter : filters) MUST(cudaFree(filter));
  for (cufftComplex *delay : delays) MUST(cudaFree(delay));
  MUST(cudaFree(sum));
  MUST(cudaFree(samples));
  MUST(cufftDestroy(forward));
  MUST(cufftDestroy(inverse));
}
