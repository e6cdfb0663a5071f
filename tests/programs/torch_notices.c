// Has the stand-in for PyTorch tell of CPU tensors, and with an argument of pinned ones too.
#include <host.h>
#include <torch.h>

int main(int argc, char **argv) {
  for (int batch = 0; batch < 20; batch++) torch_report(GiB, MiB, -1), torch_report(GiB, -MiB, -1);
  if (MODE("pinned")) open_device(0);
  for (int step = 0; MODE("pinned") && step < 100; step++) {
    torch_delete_pinned(torch_pinned(3 * MiB));  // @staging
    CHECK(torch_pinned(3 * MiB));  // @sent
  }
  printf("%ld\n", torch_profiler_events());
}
