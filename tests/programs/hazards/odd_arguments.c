// Arguments that the driver accepts, and that end at the edge of what can be read, or beyond it.
#include <sys/mman.h>

#include "hazard.h"

#define POINTER ((void *)1)
#define SIZE ((void *)2)

// The last bytes before a page that cannot be read.
static void *at_the_edge(size_t bytes) {
  size_t page = sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MUST(mprotect(pages + page, page, PROT_NONE));
  return pages + page - bytes;
}

static void launch(CUfunction kernel, void **each, void **extra) {
  for (int round = 0; round < 2000; round++) MUST(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, each, extra));
}

int main(void) {
  CUmodule module;
  CUfunction kernel;
  open_device(0);
  MUST(cuModuleLoadData(&module, ".entry work(.param .u64 first, .param .u64 second) {}"));
  MUST(cuModuleGetFunction(&kernel, module, "work"));
  void *buffer = at_the_edge(16), *nowhere = at_the_edge(0);

  struct { int size, neighbour; } locals = {16, 1};
  int *last_int = at_the_edge(sizeof(int));
  size_t too_much = GiB;
  *last_int = 16;
  void *sizes[] = {&locals.size, last_int, &too_much, nowhere};
  for (int index = 0; index < 4; index++) launch(kernel, NULL, (void *[]){POINTER, buffer, SIZE, sizes[index], NULL});

  void **endless = at_the_edge(2 * sizeof(void *)), **too_few = at_the_edge(sizeof(void *));
  endless[0] = POINTER, endless[1] = too_few[0] = buffer;
  launch(kernel, NULL, endless);
  launch(kernel, too_few, NULL);
  launch(kernel, (void *[]){at_the_edge(4), nowhere}, NULL);
  launch(kernel, nowhere, NULL);

  // A call that fails writes no result.
  EXPECT(cuMemAlloc_v2(nowhere, 1000 * GiB), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT(cuMemAllocPitch_v2(nowhere, &too_much, 1000 * GiB, 1, 4), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT(cuMemCreate(nowhere, 1000 * GiB, &(CUmemAllocationProp){1, 0, {1, 0}}, 0), CUDA_ERROR_OUT_OF_MEMORY);
  KEEP(MiB);  // @kept
}
