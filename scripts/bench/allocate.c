// A worker on the driver that its argument names. "pairs THREADS" and "backtrace THREADS" print the seconds that one
// takes, 32 frames down. "keep COUNT" prints how many more bytes are resident after that many allocations.
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "seconds.h"

static int (*allocate)(void **, size_t), (*release)(void *), (*set_current)(void *);
static void *context;
static char work[16];
static pthread_barrier_t together;

static double at_the_bottom(void) {
  int pairs = !strcmp(work, "pairs"), times = pairs ? 50000 : 2000;
  void *memory, *frames[128];
  pthread_barrier_wait(&together);
  double started = seconds();
  for (int count = 0; count < times; count++) {
    if (!pairs) backtrace(frames, 128);
    else if (allocate(&memory, 1024) || release(memory)) abort();
  }
  return (seconds() - started) / times;
}

// Each frame is a function of its own, as in a real program.
#define FRAME(name, inner)                                    \
  static __attribute__((noinline, noipa)) double name(void) { \
    volatile double result = inner();                         \
    return result;                                            \
  }
#define FOUR(name, inner) FRAME(name##1, inner) FRAME(name##2, name##1) FRAME(name##3, name##2) FRAME(name, name##3)
FOUR(a, at_the_bottom) FOUR(b, a) FOUR(c, b) FOUR(d, c) FOUR(e, d) FOUR(f, e) FOUR(g, f) FOUR(descend, g)

static void *thread_main(void *result) {
  if (set_current(context)) abort();
  *(double *)result = descend();
  return NULL;
}

static double on_threads(int count) {
  pthread_t threads[count];
  double results[count], sum = 0;
  pthread_barrier_init(&together, NULL, count);
  for (int index = 0; index < count; index++) pthread_create(&threads[index], NULL, thread_main, &results[index]);
  for (int index = 0; index < count; index++) pthread_join(threads[index], NULL), sum += results[index];
  return sum / count;
}

static double resident(void) {
  long pages;
  FILE *file = fopen("/proc/self/statm", "r");
  if (fscanf(file, "%*d %ld", &pages) != 1) abort();
  fclose(file);
  return (double)pages * getpagesize();
}

static double keep(int count) {
  double before = resident();
  for (void *memory; count--;)
    if (allocate(&memory, 256)) abort();
  return resident() - before;
}

int main(int argc, char **argv) {
  void *driver = dlopen(argv[1], RTLD_NOW);
  if (!driver) return fprintf(stderr, "%s\n", dlerror()), 1;
  int (*init)(int) = dlsym(driver, "cuInit"), (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
  allocate = dlsym(driver, "cuMemAlloc_v2"), release = dlsym(driver, "cuMemFree_v2");
  set_current = dlsym(driver, "cuCtxSetCurrent");
  if (init(0) || retain(&context, 0) || set_current(context)) abort();
  for (int count; scanf("%15s %d", work, &count) == 2; fflush(stdout))
    printf("%.9g\n", strcmp(work, "keep") ? on_threads(count) : keep(count));
}
