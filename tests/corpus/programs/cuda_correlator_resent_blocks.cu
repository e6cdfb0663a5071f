// Correlates antenna blocks in a window of 48; one block in fifty is sent again and overwrites its first copy's entry.
// expect: finding growth at=leak
#include <map>
#include <random>
#include <vector>
#include "../../gpu/must.h"

constexpr int SAMPLES = 1 << 18, WINDOW = 48;
static std::map<int, short *> window;

__global__ void correlate(const short *a, const short *b, float *visibility) {
  int i = blockIdx.x * 256 + threadIdx.x;
  visibility[i] = 0.99f * visibility[i] + float(a[i]) * b[i];
}

static void receive(int sequence, const std::vector<short> &payload, cudaStream_t stream) {
  short *block;
  MUST(cudaMalloc(&block, SAMPLES * sizeof(short)));  // @leak
  MUST(cudaMemcpyAsync(block, payload.data(), SAMPLES * sizeof(short), cudaMemcpyHostToDevice, stream));
  window[sequence] = block;
}

int main() {
  std::mt19937 rng(21);
  std::vector<short> payload(SAMPLES);
  for (short &sample : payload) sample = int(rng() % 256) - 128;
  cudaStream_t stream;
  float *visibility;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaMalloc(&visibility, SAMPLES * sizeof(float)));
  MUST(cudaMemsetAsync(visibility, 0, SAMPLES * sizeof(float), stream));
  for (int sequence = 0; sequence < 3500; sequence++) {
    receive(sequence, payload, stream);
    if (sequence > 10 && rng() % 50 == 0) receive(sequence - 1 - int(rng() % 10), payload, stream);
    correlate<<<SAMPLES / 256, 256, 0, stream>>>(window.begin()->second, window[sequence], visibility);
    MUST(cudaStreamSynchronize(stream));
    if (window.size() > WINDOW) {
      MUST(cudaFree(window.begin()->second));
      window.erase(window.begin());
    }
  }
  for (auto &entry : window) MUST(cudaFree(entry.second));
  MUST(cudaFree(visibility));
  MUST(cudaStreamDestroy(stream));
}
