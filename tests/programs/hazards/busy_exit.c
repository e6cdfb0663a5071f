// Exits while other threads allocate: from main, from a thread, or from a signal handler.
#include "hazard.h"

static CUcontext context;

static void *allocate(void *unused) {
  CUdeviceptr memory;
  cuCtxSetCurrent(context);
  for (;;)
    if (!cuMemAlloc_v2(&memory, KiB)) cuMemFree_v2(memory);
}

static void *leave(void *unused) { exit(7); }

static void leave_on(int signal) { exit(7); }

int main(int argc, char **argv) {
  context = open_device(0);
  KEEP(MiB);  // @kept
  printf("buffered");
  pthread_t busy[] = {start(allocate, NULL), start(allocate, NULL)};
  usleep(getpid() % 40 * 100);
  if (MODE("main")) return 7;
  if (MODE("thread")) start(leave, NULL);
  if (MODE("signal")) signal(SIGTERM, leave_on), pthread_kill(busy[0], SIGTERM);
  for (;;) pause();
}
