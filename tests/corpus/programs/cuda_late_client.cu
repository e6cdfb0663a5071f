// Serves 20,000 requests; in the last 800 a new client asks for no reply, and those replies are never freed.
// expect: finding growth at=leak
#include "../../gpu/must.h"

const size_t bytes = MiB / 2;

__global__ void answer(float *reply, int request) { reply[blockIdx.x * blockDim.x + threadIdx.x] = request; }

static void send_reply(float *reply, float *outbox, cudaStream_t stream) {
  MUST(cudaMemcpyAsync(outbox, reply, 256, cudaMemcpyDeviceToHost, stream));
  MUST(cudaFreeAsync(reply, stream));
}

int main() {
  cudaStream_t stream;
  float *outbox;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaMallocHost(&outbox, 256));
  for (int request = 0; request < 20000; request++) {
    bool wants_reply = request < 19200 || request % 2;
    float *reply;
    MUST(cudaMallocAsync(&reply, bytes, stream));  // @leak
    answer<<<bytes / sizeof(float) / 256, 256, 0, stream>>>(reply, request);
    if (wants_reply) send_reply(reply, outbox, stream);
    if (request % 100 == 99) MUST(cudaStreamSynchronize(stream));
  }
  MUST(cudaFreeHost(outbox));
  MUST(cudaStreamDestroy(stream));
}
