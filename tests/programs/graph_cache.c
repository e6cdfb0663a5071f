// Each request captures a graph, with a stream-ordered buffer in it, and keeps what it instantiates.
#include <host.h>

int main(void) {
  CUstream stream;
  open_device(0);
  CUfunction kernel = load_kernel("small");
  MUST(cuStreamCreate(&stream, 0));
  for (int request = 0; request < 200; request++) {
    CUgraph graph;
    CUgraphExec ready;
    CUdeviceptr scratch;
    MUST(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    MUST(cuMemAllocAsync(&scratch, KiB, stream));
    for (int node = 0; node < 998; node++) LAUNCH(kernel, stream);
    MUST(cuMemFreeAsync(scratch, stream));
    MUST(cuStreamEndCapture(stream, &graph));  // @capture
    MUST(cuGraphInstantiateWithFlags(&ready, graph, 0));  // @instantiate
    MUST(cuGraphLaunch(ready, stream));
    MUST(cuStreamSynchronize(stream));
    MUST(cuGraphDestroy(graph));
    usleep(3000);
  }
}
