// Usage: starved WHEN STACKS. Allocates from so many stacks, on eight threads if WHEN is "threads", and prints how much the
// library mapped. From WHEN on, the library gets no more memory: at the "start", "midway", or at "exit".
#include "hazard.h"
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static CUcontext context;
static int stacks;
static bool is_starved, is_exiting;
static _Atomic long mappings;

// libc's own heap does not come this way, so the simulated driver goes on working.
void *mmap(void *start, size_t bytes, int access, int kind, int file, off_t offset) {
  if (is_starved) return errno = ENOMEM, MAP_FAILED;
  if (is_exiting && bytes > 4 * MiB) dprintf(1, "mapped much at exit\n");
  mappings++;
  return (void *)syscall(SYS_mmap, start, bytes, access, kind, file, offset);
}

static void *visit(void *unused) {
  MUST(cuCtxSetCurrent(context));
  for (int number = 0; number < stacks; number++) keep_from_stack(number, 4);
  return NULL;
}

// As `ulimit -v` would, with room for the rest of the exit but not for a report.
static void limit_address_space(void) {
  long pages;
  FILE *file = fopen("/proc/self/statm", "r");
  EXPECT(fscanf(file, "%ld", &pages), 1);
  rlim_t bytes = pages * sysconf(_SC_PAGESIZE) + 20 * MiB;
  MUST(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}));
}

int main(int argc, char **argv) {
  CUdeviceptr model;
  pthread_t threads[8];
  stacks = atoi(argv[2]);
  is_starved = MODE("start");
  context = open_device(0);
  MUST(cuMemAlloc_v2(&model, MiB));  // @model
  is_starved |= MODE("midway");
  if (MODE("threads")) {
    for (int thread = 0; thread < 8; thread++) threads[thread] = start(visit, NULL);
    for (int thread = 0; thread < 8; thread++) join(threads[thread]);
    printf("%ld mappings\n", mappings);
  } else {
    visit(NULL);
  }
  is_starved = false;
  MUST(cuMemFree_v2(model));
  if (MODE("exit")) limit_address_space();
  is_exiting = MODE("never");
  printf("done\n");
}
