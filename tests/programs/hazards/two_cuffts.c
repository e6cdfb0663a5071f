// Loads two plugins, each with its own cuFFT. Both libraries give out the same first handle.
#include "hazard.h"

int main(int argc, char **argv) {
  int flags = (MODE("lazy") ? RTLD_LAZY : RTLD_NOW) | (MODE("global") ? RTLD_GLOBAL : MODE("deep") ? RTLD_DEEPBIND : 0);
  open_device(0);
  void *older = load(argv[2], flags), *newer = load(argv[3], flags);
  call(older, "make");  // @older
  call(newer, "make");  // @newer
  call(older, "destroy");
  MUST(dlclose(older));
  call(newer, "make");  // @after
  call(newer, "destroy");
}
