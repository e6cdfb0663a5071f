// Runs out of memory at a line that holds none. "retry" then makes room and succeeds; "shrug" exits with 0.
#include <host.h>

int main(int argc, char **argv) {
  CUdeviceptr cache[6], small, request;
  open_device(0);
  for (int i = 0; i < 6; i++) MUST(cuMemAlloc_v2(&cache[i], 10 * GiB));  // @holder
  MUST(cuMemAlloc_v2(&small, MiB));
  for (int i = 0; i < 3; i++) EXPECT(cuMemAlloc_v2(&request, 30 * GiB), CUDA_ERROR_OUT_OF_MEMORY);  // @victim
  for (int i = 0; i < 6; i++) MUST(cuMemFree_v2(cache[i]));
  MUST(cuMemFree_v2(small));
  if (MODE("retry")) MUST(cuMemAlloc_v2(&request, 30 * GiB)), MUST(cuMemFree_v2(request));
  return !MODE("shrug");
}
