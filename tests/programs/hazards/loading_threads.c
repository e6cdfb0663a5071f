// Each thread loads and unloads one of the libraries that the arguments name, 40 times.
#include "hazard.h"

static void *reload(void *path) {
  const int flags[] = {RTLD_NOW, RTLD_LAZY, RTLD_NOW | RTLD_DEEPBIND, RTLD_LAZY | RTLD_DEEPBIND};
  for (int round = 0; round < 40; round++) {
    void *library = load(path, flags[round % 4]);
    BORROW(KiB);  // @between
    MUST(dlclose(library));
  }
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t threads[argc];
  open_device(0);
  for (int index = 1; index < argc; index++) threads[index] = start(reload, argv[index]);
  for (int index = 1; index < argc; index++) join(threads[index]);
}
