// Ends without running any handler.
#include "hazard.h"
#include <sys/resource.h>

int main(int argc, char **argv) {
  open_device(0);
  KEEP(MiB);  // @kept
  printf("never flushed");
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  if (MODE("_exit")) _exit(7);
  if (MODE("_Exit")) _Exit(7);
  if (MODE("abort")) abort();
  raise(SIGTERM);
}
