// Checks, with no library preloaded, that the simulator shows what the other tests count on.
#include <host.h>
#include <pthread.h>
#include <sys/wait.h>

static CUcontext context;

#define COSTS(call, bytes) do { size_t before = free_bytes(); call; EXPECT(before - free_bytes(), bytes); } while (0)

static void costs(void) {
  CUdeviceptr memory;
  cufftHandle plan;
  void *blas;
  EXPECT(free_bytes(), 80 * GiB - 518 * MiB);
  COSTS(MUST(cuMemAllocAsync(&memory, 100 * MiB, NULL)), 128 * MiB);
  COSTS(MUST(cuMemFreeAsync(memory, NULL)), 0);
  COSTS(MUST(cuCtxSynchronize()), -128 * MiB);
  COSTS(LAUNCH(load_kernel("roomy"), NULL), 3960 * MiB);
  COSTS(LAUNCH(load_kernel("roomy"), NULL), 0);
  COSTS(MUST(cublasCreate_v2(&blas)), 64 * MiB);
  MUST(cufftPlan1d(&plan, 1 << 28, CUFFT_R2C, 1));
  COSTS(MUST(cufftDestroy(plan)), -(GiB + 512));
}

static void capture(void) {
  CUstream stream;
  CUgraph graph;
  CUdeviceptr memory;
  MUST(cuStreamCreate(&stream, 0));
  MUST(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  free_bytes();
  MUST(cuStreamEndCapture(stream, &graph));
  MUST(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  EXPECT(cuMemAlloc_v2(&memory, MiB), 900);
  EXPECT(cuStreamEndCapture(stream, &graph), 901);
}

static void *churn(void *rounds) {
  CUdeviceptr first, second;
  MUST(cuCtxSetCurrent(context));
  for (long round = 0; round < (long)rounds; round++) {
    MUST(cuMemAlloc_v2(&first, GiB));
    MUST(cuMemFree_v2(first));
    MUST(cuMemAlloc_v2(&second, GiB));
    MUST(cuMemFree_v2(second));
    EXPECT(second, first);
  }
  return NULL;
}

// The threads have the smallest stacks that there are, and the process forks while they run.
static void threads(void) {
  pthread_t threads[16];
  pthread_attr_t small;
  MUST(pthread_attr_init(&small));
  MUST(pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN));
  for (int i = 0; i < 16; i++) MUST(pthread_create(&threads[i], &small, churn, (void *)20000));
  for (int i = 0, status; i < 20; i++) {
    if (fork() == 0) _exit(churn((void *)10) != NULL || cuDevicePrimaryCtxReset_v2(0));
    CHECK(wait(&status) > 0 && status == 0);
  }
  for (int i = 0; i < 16; i++) MUST(pthread_join(threads[i], NULL));
  EXPECT(free_bytes(), 80 * GiB - 518 * MiB);
}

static void full(void) {
  CUdeviceptr memory;
  for (int i = 0; i < 1000000; i++) MUST(cuMemAlloc_v2(&memory, 512));
  MUST(cuMemAlloc_v2(&memory, free_bytes()));
  EXPECT(cuMemAlloc_v2(&memory, 1), CUDA_ERROR_OUT_OF_MEMORY);
}

int main(int argc, char **argv) {
  context = open_device(0);
  if (MODE("costs")) costs();
  else if (MODE("capture")) capture();
  else if (MODE("threads")) threads();
  else if (MODE("full")) full();
  else return 2;
}
