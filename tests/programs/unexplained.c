// For three seconds, loses memory in the way that its argument names, while its own buffer comes and goes.
#include <host.h>

static void *volatile lost;

int main(int argc, char **argv) {
  open_device(0);
  if (MODE("once")) CHECK(simcudaTakeUnseen(0, 2 * GiB));
  for (int step = 0; step < 300; step++) {
    CUdeviceptr buffer;
    MUST(cuMemAlloc_v2(&buffer, MiB));
    MUST(cuMemFree_v2(buffer));
    if (MODE("device")) CHECK(simcudaTakeUnseen(0, 16 * MiB));
    if (MODE("neighbour")) CHECK(simcudaSetOtherBytes(0, step * 64 * MiB));
    if (MODE("host")) lost = malloc(2 * MiB), memset(lost, 1, 2 * MiB);
    usleep(10000);
  }
}
