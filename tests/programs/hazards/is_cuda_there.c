// Asks in every way whether CUDA is there: before it is, and once it has been loaded locally and then globally.
#include "hazard.h"

#pragma weak cuMemAlloc_v2
#pragma weak cufftPlan1d

static void ask(void) {
  const char *names[] = {"cuInit", "cuMemAlloc_v2", "cuGetProcAddress", "cufftPlan1d", "cudnnCreate", "cudaMalloc"};
  void *handles[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen(NULL, RTLD_NOW), dlopen("libc.so.6", RTLD_NOW)};
  for (int name = 0; name < 6; name++)
    for (int handle = 0; handle < 4; handle++) {
      bool is_found = dlsym(handles[handle], names[name]);
      const char *error = dlerror();
      printf("%d%d ", is_found, error && strstr(error, names[name]));
    }
  printf("weak %d %d\n", !!cuMemAlloc_v2, !!cufftPlan1d);
}

int main(void) {
  ask();
  load("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  ask();
  load("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
  ask();
}
