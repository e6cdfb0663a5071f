// Meets forty shapes through cuDNN's backend API, as PyTorch does. With "benchmark" it times every candidate plan for
// each shape; otherwise it takes the first.
#include <host.h>

enum { CANDIDATES = 8 };

static void *finalized(int type) {
  void *descriptor;
  MUST(cudnnBackendCreateDescriptor(type, &descriptor));
  MUST(cudnnBackendFinalize(descriptor));
  return descriptor;
}

static void time_plans(void *handle, void **plans, void *pack) {
  CUevent start, stop;
  float milliseconds;
  MUST(cuEventCreate(&start, 0));
  MUST(cuEventCreate(&stop, 0));
  for (int i = 0; i < CANDIDATES; i++) {
    MUST(cudnnBackendExecute(handle, plans[i], pack));
    MUST(cuEventRecord(start, NULL));
    MUST(cudnnBackendExecute(handle, plans[i], pack));
    MUST(cuEventRecord(stop, NULL));
    MUST(cuEventSynchronize(stop));
    MUST(cuEventElapsedTime_v2(&milliseconds, start, stop));
  }
  MUST(cuEventDestroy_v2(start));
  MUST(cuEventDestroy_v2(stop));
}

static NOINLINE void convolve(void *handle, bool benchmark) {
  void *graph = finalized(CUDNN_BACKEND_OPERATIONGRAPH), *heuristics = finalized(CUDNN_BACKEND_ENGINEHEUR);
  void *pack = finalized(CUDNN_BACKEND_VARIANT_PACK), *plans[CANDIDATES];
  int count = benchmark ? CANDIDATES : 1;
  for (int i = 0; i < count; i++) plans[i] = finalized(CUDNN_BACKEND_EXECUTION_PLAN);
  if (benchmark) time_plans(handle, plans, pack);
  for (int step = 0; step < 20; step++) MUST(cudnnBackendExecute(handle, plans[0], pack));
  // The chosen plan is cached for good.
  for (int i = 1; i < count; i++) MUST(cudnnBackendDestroyDescriptor(plans[i]));
  MUST(cudnnBackendDestroyDescriptor(pack));
  MUST(cudnnBackendDestroyDescriptor(heuristics));
  MUST(cudnnBackendDestroyDescriptor(graph));
}

int main(int argc, char **argv) {
  void *handle;
  MUST(cudnnCreate(&handle));
  for (int shape = 0; shape < 40; shape++) convolve(handle, MODE("benchmark"));  // @convolve
  MUST(cudnnDestroy(handle));
}
