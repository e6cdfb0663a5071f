// Does what makes the library ask NVML, for a second and a half. With "graphs", it prints how many questions were asked
// during first launches.
#include "hazard.h"
#include <sys/stat.h>

static long questions(void) {
  struct stat log;
  return stat(getenv("SIMCUDA_NVML_LOG"), &log) ? 0 : log.st_size / strlen("list\n");
}

static void launch_graphs(CUfunction kernel) {
  CUstream stream;
  long during_launches = 0;
  MUST(cuStreamCreate(&stream, 0));
  for (int turn = 0; turn < 4; turn++) {
    CUgraph graph;
    CUgraphExec ready;
    MUST(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    LAUNCH(kernel, stream);
    MUST(cuStreamEndCapture(stream, &graph));
    MUST(cuGraphInstantiateWithFlags(&ready, graph, 0));
    usleep(turn % 2 * 250 * 1000);  // Long enough for a sample to fall due.
    long before = questions();
    MUST(cuGraphLaunch(ready, stream));
    during_launches += questions() - before;
    MUST(cuGraphExecDestroy(ready));
  }
  printf("%ld", during_launches);
}

int main(int argc, char **argv) {
  open_device(0);
  KEEP(MiB);  // @kept
  if (MODE("graphs")) return launch_graphs(load_kernel("small")), 0;
  for (int step = 0; step < 15; step++) {
    CUstream stream;
    CUdeviceptr too_much;
    BORROW(MiB);
    MUST(cuStreamCreate(&stream, 0));
    LAUNCH(load_kernel("small"), stream);
    EXPECT(cuMemAlloc_v2(&too_much, 1024 * GiB), 2);
    MUST(cuStreamDestroy_v2(stream));
    usleep(100 * 1000);
  }
}
