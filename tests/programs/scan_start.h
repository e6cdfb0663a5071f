// How the programs that test the scan at exit open their device.
#include <host.h>

// A thread's first address from the simulated driver has one byte set, so that a small number looks like an unaligned copy.
static NOINLINE void start() {
  static CUdeviceptr first_addresses[2], *next = first_addresses;
  open_device(0);
  MUST(cuMemAlloc_v2(next++, MiB));
}
