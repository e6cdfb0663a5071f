// Forks again and again while other threads allocate, load a library, or walk the list of libraries.
#include "hazard.h"
#include <link.h>

static volatile bool is_over;
static CUcontext context;

static void *allocate(void *unused) {
  MUST(cuCtxSetCurrent(context));
  while (!is_over) BORROW(KiB);  // @busy
  return NULL;
}

static void *reload(void *path) {
  while (!is_over) MUST(dlclose(load(path, RTLD_NOW)));
  return NULL;
}

static int linger(struct dl_phdr_info *module, size_t size, void *unused) { return usleep(200), 1; }

static void *list(void *unused) {
  while (!is_over) dl_iterate_phdr(linger, NULL), usleep(50);
  return NULL;
}

int main(int argc, char **argv) {
  context = open_device(0);
  Work *work = MODE("allocate") ? allocate : MODE("load") ? reload : list;
  pthread_t first = start(work, argv[2]), second = start(MODE("list") ? allocate : work, argv[2]);
  for (int round = 0; round < 12; round++) {
    usleep(500);
    pid_t child = fork();
    if (!child) {
      alarm(60);
      KEEP(MiB);  // @child
      // With or without the library, a thread that was inside dlclose may have left the locks of exit held.
      if (MODE("load")) _exit(3);
      CHECK(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
      MUST(dlclose(load("libcuda.so.1", RTLD_NOW)));
      exit(3);
    }
    EXPECT(ending_of(child), 3);
  }
  is_over = true;
  join(first), join(second);
}
