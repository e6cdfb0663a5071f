// Reads the driver's error log in every way, around launches of many kernels. It prints each entry without its time and thread.
#include "hazard.h"

static void print(const char *title, char *text) {
  printf("%s:\n", title);
  for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) puts(strstr(line, "[CUDA]") ?: line);
}

static void dump(const char *title, unsigned *position) {
  static char text[25600];
  size_t bytes = sizeof text;
  MUST(cuLogsDumpToMemory(position, text, &bytes, 0));
  text[bytes] = 0;
  print(title, text);
}

static void hear(void *title, int level, char *text, size_t bytes) { printf("%s: %.*s\n", (char *)title, (int)bytes, text); }

static void launch_new_kernels(void) {
  for (int kernel = 0; kernel < 150; kernel++) {
    CUmodule module;
    CUfunction function;
    MUST(cuModuleLoadData(&module, ".version 7.0\n.target sm_52\n.address_size 64\n.visible .entry work(.param .u64 data) { ret; }"));
    MUST(cuModuleGetFunction(&function, module, "work"));
    KEEP(KiB);  // Launches are read only while something piles up.
    for (int round = 0; round < 500; round++) MUST(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&module}, NULL));
  }
}

int main(void) {
  unsigned position;
  void *handle;
  open_device(0);
  MUST(cuLogsRegisterCallback(hear, "heard", &handle));
  CHECK(cuMemFree_v2(1));
  launch_new_kernels();
  MUST(cuLogsCurrent(&position, 0));
  CHECK(cuModuleGetFunction(&handle, NULL, "none"));
  launch_new_kernels();
  dump("all", NULL), dump("since", &position), dump("nothing", &position);

  static char text[25600];
  MUST(cuLogsDumpToFile(NULL, "dump", 0));
  CHECK(read(open("dump", O_RDONLY), text, sizeof text - 1) > 0);
  print("file", text);

  for (int failure = 0; failure < 130; failure++) CHECK(cuModuleGetFunction(&handle, NULL, "none"));
  dump("rolled over", &position);
}
