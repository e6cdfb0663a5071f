// Makes so many blocks from each line that the library has long known the line by the last of them.
#include <errno.h>
#include <host.h>
#include <pthread.h>
#include <signal.h>
#include <torch.h>

#include "../../include/culeak.h"

// No multiple of the journal's length, so that some events are still in it at the end.
enum { STEPS = 5003, THREADS = 4 };

// The two lines have the same depth, and the order between them never settles.
static void *train(void *ordinal) {
  int device = (long)ordinal;
  uint64_t passing = (device + 1) * GiB;
  open_device(device);
  for (unsigned step = 0; step < STEPS; step++) {
    errno = EDOM;
    torch_report(passing, 4 * KiB, device);  // @passing
    if (step * step % 7 < 2) torch_report(passing + (4 + step) * KiB, KiB, device);  // @kept
    torch_report(passing, -4 * KiB, device);
    CHECK(step < 10 || step % 1000 || errno == EDOM);
  }
  return NULL;
}

static NOINLINE void cut(uint64_t segment) {
  for (int step = 0; step < STEPS; step++) {
    culeak_block_made("arena", segment + 256 * (step % 8), 256);  // @cut
    culeak_block_freed("arena", segment + 256 * (step % 8));
  }
}

// The second round is in memory that CUDA no longer knows.
static void outlive_a_segment(void) {
  CUdeviceptr segment;
  open_device(0);
  MUST(cuMemAlloc_v2(&segment, 2 * MiB));
  for (volatile int round = 0; round < 2; round++) {
    cut(segment);
    if (round == 0) MUST(cuMemFree_v2(segment));
  }
}

int main(int argc, char **argv) {
  pthread_t threads[THREADS];
  if (MODE("cut")) return outlive_a_segment(), 0;
  int count = MODE("threads") ? THREADS : 1;
  for (long device = 0; device < count; device++) MUST(pthread_create(&threads[device], NULL, train, (void *)device));
  for (int device = 0; device < count; device++) MUST(pthread_join(threads[device], NULL));
  if (MODE("killed")) raise(SIGKILL);
  if (MODE("waits")) puts("waiting"), fflush(stdout), pause();
}
