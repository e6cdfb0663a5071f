// Makes the one refused free or destroy that its argument names.
#include <host.h>

int main(int argc, char **argv) {
  CUdeviceptr memory;
  void *pinned;
  cufftHandle plan;
  open_device(0);
  MUST(cuMemAlloc_v2(&memory, MiB));  // @memory
  MUST(cuMemAllocHost_v2(&pinned, MiB));  // @pinned
  MUST(cufftPlan1d(&plan, 64, CUFFT_C2C, 1));
  if (MODE("inside")) CHECK(cuMemFree_v2(memory + 4096));  // @inside
  if (MODE("wrong_call")) CHECK(cuMemFree_v2((CUdeviceptr)pinned));  // @wrong_call
  if (MODE("unknown")) for (int i = 0; i < 5; i++) CHECK(cuMemFree_v2((CUdeviceptr)&plan));  // @unknown
  MUST(cufftDestroy(plan));
  MUST(cuMemFreeHost(pinned));
  MUST(cuMemFree_v2(memory));  // @first_free
  if (MODE("twice")) CHECK(cuMemFree_v2(memory));  // @twice
  if (MODE("plan_twice")) CHECK(cufftDestroy(plan));  // @plan_twice
}
