// Leaves hooks from a callback, by an exception, a longjmp or the end of the thread, and then carries on.
#include "hazard.h"
#include <setjmp.h>

#include <stdexcept>
#include <string>

static std::string way;
static jmp_buf outside;

static void escape(int, void *, const void *, const char *) {
  if (way == "throw") throw std::runtime_error("thrown");
  if (way == "longjmp") longjmp(outside, 1);
  pthread_exit(nullptr);
}

NOINLINE static void keep_below(int levels) {
  volatile char room[512] = {};
  if (levels) keep_below(levels - 1);
  else KEEP(MiB);  // @deeper
  (void)room[0];
}

static void *attempt(void *context) {
  void *handle;
  MUST(cuCtxSetCurrent(context));
  try {
    if (!setjmp(outside)) EXPECT(cudnnCreate(&handle), -1);
  } catch (const std::runtime_error &error) {
    puts(error.what());
  }
  return nullptr;
}

int main(int, char **argv) {
  CUcontext context = open_device(0);
  way = argv[1];
  MUST(cudnnSetCallback(0xf, nullptr, escape));
  for (int round = 0; round < 4; round++) {
    way == "pthread_exit" ? join(start(attempt, context)) : attempt(context);
    if (round % 2) keep_below(20);
    else KEEP(MiB);  // @after
  }
  cufftHandle plan;
  MUST(cufftPlan1d(&plan, 1024, CUFFT_C2C, 1));  // @plan
}
