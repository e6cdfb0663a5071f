// A kernel's first launch, in the ways in which it can look like a later one or like another kind.
#include <host.h>

static const char SMALL[] = ".entry work() {}", ROOMY[] = ".entry work() { .local .align 4 .b8 depot[16384]; }";

static void after_a_failure(void) {
  CUfunction roomy = load_kernel("roomy");
  CUdeviceptr most;
  MUST(cuMemAlloc_v2(&most, free_bytes() - GiB));
  EXPECT(cuLaunchKernel(roomy, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL), 2);
  MUST(cuMemFree_v2(most));
  LAUNCH(roomy, NULL);  // @retry
}

static void with_an_unloaded_kernels_handle(void) {
  CUmodule module;
  CUfunction small, roomy;
  MUST(cuModuleLoadData(&module, SMALL) || cuModuleGetFunction(&small, module, "work"));
  for (int round = 0; round < 100; round++) LAUNCH(small, NULL);
  MUST(cuModuleUnload(module));
  MUST(cuModuleLoadData(&module, ROOMY) || cuModuleGetFunction(&roomy, module, "work"));
  CHECK(roomy == small);
  LAUNCH(roomy, NULL);  // @reused
}

static void of_a_librarys_kernel(void) {
  CUlibrary library;
  CUkernel roomy;
  MUST(cuLibraryLoadData(&library, ROOMY, NULL, NULL, 0, NULL, NULL, 0) || cuLibraryGetKernel(&roomy, library, "work"));
  LAUNCH(roomy, NULL);  // @library
}

int main(int argc, char **argv) {
  open_device(0);
  if (MODE("retry")) after_a_failure();
  if (MODE("reused")) with_an_unloaded_kernels_handle();
  if (MODE("library")) of_a_librarys_kernel();
}
