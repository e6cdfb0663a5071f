// Keeps one more MiB at each step, unless LEAKING_RANKS leaves out its rank, then does what its argument says.
#include <host.h>
#include <signal.h>

static volatile sig_atomic_t signals, is_over;

static void count(int number) {
  if (number == SIGWINCH) is_over = 1;
  else signals++;
  if (write(1, "signal\n", 7) < 0) _exit(98);
}

static int leaks(void) {
  const char *ranks = getenv("LEAKING_RANKS"), *rank = getenv("RANK");
  return !ranks || (rank && strstr(ranks, rank));
}

static NOINLINE void serve(int steps) {
  for (int step = 0; step < steps; step++) {
    CUdeviceptr scratch, reply;
    MUST(cuMemAlloc_v2(&scratch, 8 * MiB));  // @scratch
    MUST(cuMemAlloc_v2(&reply, MiB));  // @reply
    MUST(cuMemFree_v2(scratch));
    if (!leaks()) MUST(cuMemFree_v2(reply));
  }
}

int main(int argc, char **argv) {
  CUdeviceptr model;
  open_device(0);
  MUST(cuMemAlloc_v2(&model, 64 * MiB));  // @model
  LAUNCH(load_kernel("small"), NULL);
  if (MODE("signals")) signal(SIGINT, count), signal(SIGTERM, count), signal(SIGWINCH, count);
  // "wait" serves again for each byte of its input.
  int rounds = 0;
  do {
    serve(100);
    printf("served %d in %d\n", ++rounds, getpid());
    fflush(stdout);
  } while (MODE("wait") && getchar() != EOF);
  if (MODE("signals")) while (!is_over) usleep(1000);
  if (MODE("killed")) raise(SIGKILL);
  if (MODE("forks") && fork() == 0) _exit(getchar() != EOF);
  MUST(cuMemFree_v2(model));
  return signals;
}
