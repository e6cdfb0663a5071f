// Opens cuFFT, and the plugin that its argument names, as Julia opens every library.
#include <dlfcn.h>
#include <host.h>

static void *find(const char *library, const char *name) {
  void *function = dlsym(dlopen(library, RTLD_LAZY | RTLD_DEEPBIND), name);
  CHECK(function);
  return function;
}

int main(int argc, char **argv) {
  cufftHandle plan;
  __typeof__(cufftPlan1d) *make_plan = find("libcufft.so.12", "cufftPlan1d");
  MUST(make_plan(&plan, 1 << 28, CUFFT_R2C, 1));  // @plan
  ((void (*)(void))find(argv[argc - 1], "plugin_work"))();
}
