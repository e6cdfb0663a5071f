// A library that repeats one sort of call from deep in a stack, as a framework does. Callgrind counts inside `counted`.
#include <host.h>
#include <torch.h>

#include <initializer_list>

#include "../../include/culeak.h"

static const int FRAMES = 48, BATCHES = 60, CALLS = 100;
static CUfunction kernel;

static void report(int number, int64_t bytes) {
  c10::reportMemoryUsageToProfiler((char *)GiB + 512 * number, bytes, 0, 0, {c10::DeviceType::CUDA, 0});
}

static void tensor(int number) { report(number, 512); }  // @tensor
static void free_tensor(int number) { report(number, -512); }
static void post(int number) {
  if (number == 0 && culeak_mark) culeak_mark();  // Any question has the journal posted.
}
static void launch(int) { LAUNCH(kernel, nullptr); }

extern "C" NOINLINE void counted(void (*call)(int)) {
  for (int number = 0; number < CALLS; number++) call(number);
}

static NOINLINE void descend(int frames) {
  if (frames) return descend(frames - 1);
  for (int batch = 0; batch < BATCHES; batch++) {
    torch_delete_pinned(torch_pinned(8));  // As `.item()` does.
    for (auto call : {tensor, free_tensor, post, launch}) counted(call);
  }
}

extern "C" void run() {
  open_device(0);
  kernel = load_kernel("small");
  descend(FRAMES);
}
