// Keeps a buffer at the far end of a list of so many nodes, each of which has a block of its own too, and loses another. It
// prints its peak memory before and after the scan. With a second argument, it ends with only so many MiB of addresses to spare.
#include <host.h>
#include <sys/resource.h>

struct node {
  void *payload;
  struct node *next;
} *volatile head;

void *volatile spare;

static long status_kib(const char *name) {
  char line[256];
  long kib = 0;
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status))
    if (strncmp(line, name, strlen(name)) == 0) kib = atol(line + strlen(name));
  fclose(status);
  return kib;
}

static void print_peak(void) { printf("%ld\n", status_kib("VmHWM:")); }

static NOINLINE void build(long nodes) {
  CUdeviceptr *last = calloc(1, sizeof *last), lost;
  for (long count = 0; count < nodes; count++) {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){count == 0 ? last : calloc(1, 8), head};
    head = node;
  }
  MUST(cuMemAlloc_v2(last, MiB));  // @kept
  MUST(cuMemAlloc_v2(&lost, MiB));  // @lost
}

int main(int argc, char **argv) {
  atexit(print_peak);
  open_device(0);
  build(atol(argv[1]));
  if (argc > 2) {
    // Untouched blocks make the heap long at no cost.
    for (int count = 0; count < 40000; count++) CHECK(spare = malloc(100 * KiB));
    rlim_t bytes = status_kib("VmSize:") * KiB + atol(argv[2]) * MiB;
    MUST(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}));
  }
  print_peak();
}
