// Eight threads each turn over a ring of blocks, in one segment that is just large enough for them all.
#include "../../../include/culeak.h"
#include "hazard.h"

enum { THREADS = 8, RING = 10, TURNS = 100000 };
static CUdeviceptr segment;
static pthread_barrier_t all_full;

static void *turn(void *number) {
  uint64_t first = segment + (long)number * RING * MiB;
  for (long step = 0; step < TURNS; step++) {
    if (step == RING) pthread_barrier_wait(&all_full);
    if (step >= RING) culeak_block_freed("rings", first + step % RING * MiB);
    culeak_block_made("rings", first + step % RING * MiB, MiB);  // @ring
  }
  for (long place = 0; place < RING; place++) culeak_block_freed("rings", first + place * MiB);
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  open_device(0);
  MUST(cuMemAlloc_v2(&segment, THREADS * RING * MiB));
  MUST(pthread_barrier_init(&all_full, NULL, THREADS));
  for (long number = 0; number < THREADS; number++) threads[number] = start(turn, (void *)number);
  for (long number = 0; number < THREADS; number++) join(threads[number]);
  MUST(cuMemFree_v2(segment));
}
