// Decodes one long dictation, adding a page to each layer's key-value cache every 64 tokens, and frees them at its end.
// expect: clean
#include <vector>
#include "../../gpu/must.h"

constexpr int LAYERS = 6, WIDTH = 512, PAGE = 64, TOKENS = 2048, PAGES = TOKENS / PAGE;
struct PageTable { float2 *pages[PAGES]; };

__global__ void append(float2 *page, const float *hidden, int token) {
  int d = threadIdx.x;
  page[token % PAGE * WIDTH + d] = make_float2(tanhf(hidden[d]), sinf(hidden[d] + 0.01f * d * token));
}

// One block for each channel, whose threads share the tokens.
__global__ void attend(PageTable table, float *hidden, int length) {
  int d = blockIdx.x;
  float query = hidden[d], weights = 0, sum = 0;
  for (int token = threadIdx.x; token < length; token += 32) {
    float2 entry = table.pages[token / PAGE][token % PAGE * WIDTH + d];
    float weight = expf(query * entry.x);
    weights += weight;
    sum += weight * entry.y;
  }
  for (int lanes = 16; lanes; lanes /= 2) {
    weights += __shfl_down_sync(~0u, weights, lanes);
    sum += __shfl_down_sync(~0u, sum, lanes);
  }
  if (threadIdx.x == 0) hidden[d] = tanhf(query + sum / weights);
}

int main() {
  std::vector<PageTable> cache(LAYERS);
  std::vector<float> logits(WIDTH);
  float *hidden;
  MUST(cudaMalloc(&hidden, WIDTH * sizeof(float)));
  MUST(cudaMemset(hidden, 0, WIDTH * sizeof(float)));
  for (int token = 0; token < TOKENS; token++) {
    for (PageTable &layer : cache) {
      float2 *&page = layer.pages[token / PAGE];
      if (!page) MUST(cudaMalloc(&page, PAGE * WIDTH * sizeof(float2)));
      append<<<1, WIDTH>>>(page, hidden, token);
      attend<<<WIDTH, 32>>>(layer, hidden, token + 1);
    }
    if (token % 8 == 7) MUST(cudaMemcpy(logits.data(), hidden, WIDTH * sizeof(float), cudaMemcpyDeviceToHost));
  }
  for (PageTable &layer : cache)
    for (float2 *page : layer.pages) MUST(cudaFree(page));
  MUST(cudaFree(hidden));
}
