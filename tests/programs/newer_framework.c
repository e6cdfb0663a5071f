// Uses the GPU with these libraries loaded, which have a framework's sonames and none of its functions.
#include <dlfcn.h>
#include <host.h>

int main(int argc, char **argv) {
  for (int library = 1; library < argc; library++) CHECK(dlopen(argv[library], RTLD_NOW));
  open_device(0);
}
