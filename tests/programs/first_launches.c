// A first launch that is not the first call with its handle.
#include <host.h>

static void retry(void) {
  CUfunction roomy = load_kernel("roomy");
  CUdeviceptr most;
  MUST(cuMemAlloc_v2(&most, free_bytes() - GiB));
  EXPECT(cuLaunchKernel(roomy, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL), 2);
  MUST(cuMemFree_v2(most));
  LAUNCH(roomy, NULL);  // @retry
}

static void replace_graph(void) {
  CUfunction small = load_kernel("small");
  CUstream stream;
  CUgraph graph;
  CUgraphExec first, second;
  MUST(cuStreamCreate(&stream, 0));
  MUST(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (int node = 0; node < 50000; node++) LAUNCH(small, stream);
  MUST(cuStreamEndCapture(stream, &graph));
  MUST(cuGraphInstantiateWithFlags(&first, graph, 0));
  MUST(cuGraphLaunch(first, stream));
  MUST(cuGraphExecDestroy(first));
  MUST(cuGraphInstantiateWithFlags(&second, graph, 0));
  CHECK(second == first);
  MUST(cuGraphLaunch(second, stream));
}

int main(int argc, char **argv) {
  open_device(0);
  if (MODE("retry")) retry();
  if (MODE("graph")) replace_graph();
}
