// Makes calls that are far enough apart for samples, during a stream capture and with no context current.
#include "hazard.h"

int main(int argc, char **argv) {
  CUstream stream;
  CUgraph graph;
  CUdeviceptr memory;
  CUcontext current;
  MUST(cuInit(0));
  CHECK(cuMemAlloc_v2(&memory, MiB));
  if (MODE("no_context")) return 0;
  open_device(0);
  CUfunction kernel = load_kernel("roomy");
  MUST(cuStreamCreate(&stream, 0));
  MUST(cuMemAllocAsync(&memory, MiB, stream));
  MUST(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  usleep(250000);
  LAUNCH(kernel, stream);
  MUST(cuMemAllocAsync(&memory, MiB, stream));
  MUST(cuStreamEndCapture(stream, &graph));
  MUST(cuCtxSetCurrent(NULL));
  usleep(250000);
  MUST(cuGraphDestroy(graph));
  MUST(cuCtxGetCurrent(&current));
  CHECK(!current);
}
