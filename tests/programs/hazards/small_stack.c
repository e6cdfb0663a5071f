// Makes its first CUDA call, loads a plugin, forks and exits, all on 16 KiB: of a thread, or of a coroutine.
#include "hazard.h"
#include <limits.h>
#include <sys/mman.h>
#include <ucontext.h>

static const char *plugin;

static void *work(void *unused) {
  cufftHandle plan;
  CUdeviceptr huge;
  open_device(0);
  KEEP(MiB);  // @kept
  EXPECT(cuMemAlloc_v2(&huge, 1000 * GiB), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT(cuMemFree_v2(12345), CUDA_ERROR_INVALID_VALUE);
  MUST(cufftPlan1d(&plan, 1024, CUFFT_C2C, 1));
  MUST(cufftDestroy(plan));
  call(load(plugin, RTLD_NOW), "work");
  pid_t child = fork();
  if (!child) _exit(0);
  MUST(ending_of(child));
  exit(7);
}

int main(int argc, char **argv) {
  plugin = argv[2];
  if (MODE("thread")) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    // Arm allows no thread so little.
    if (pthread_attr_setstacksize(&attributes, 16 * KiB)) MUST(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN));
    MUST(pthread_create(&thread, &attributes, work, NULL));
    join(thread);
  }
  static ucontext_t coroutine;
  char *guard = mmap(NULL, 64 * KiB + 16 * KiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MUST(mprotect(guard, 64 * KiB, PROT_NONE));
  MUST(getcontext(&coroutine));
  coroutine.uc_stack = (stack_t){.ss_sp = guard + 64 * KiB, .ss_size = 16 * KiB};
  makecontext(&coroutine, (void (*)(void))work, 0);
  setcontext(&coroutine);
}
