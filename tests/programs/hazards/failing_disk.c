// Allocates from 4,096 stacks, which makes the record grow, while the disk fails from the start or `later`.
#include "hazard.h"
#include <sys/resource.h>

static bool is_full;

// Stands in for a full disk. As there, a store to a mapping of the part that was refused would raise SIGBUS.
int posix_fallocate(int file, off_t start, off_t bytes) {
  return is_full ? ENOSPC : ftruncate(file, start + bytes) ? errno : 0;
}

static void limit_files_to(rlim_t bytes) {
  struct rlimit limit;
  MUST(getrlimit(RLIMIT_FSIZE, &limit));
  limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
  MUST(setrlimit(RLIMIT_FSIZE, &limit));
}

int main(int argc, char **argv) {
  if (argc > 2) open_device(0);
  is_full = MODE("full");
  if (MODE("limited")) limit_files_to(64 * KiB);
  if (MODE("forbidden")) limit_files_to(0);
  if (MODE("vanished")) MUST(system("rm -r \"$CULEAK_DIR\""));
  int spare = dup(0);
  if (MODE("no_descriptors")) {
    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}));
    while (dup(0) >= 0) continue;
  }
  open_device(0);
  for (int number = 0; number < 4096; number++) {
    errno = EDOM;
    keep_from_stack(number, 3);
    EXPECT(errno, EDOM);
  }
  while (spare < 64) close(spare++);
}
