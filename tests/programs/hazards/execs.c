// Allocates, starts other programs, and then becomes a new copy of itself.
#include "hazard.h"

int main(int argc, char **argv) {
  open_device(0);
  if (MODE("again")) {
    KEEP(2 * MiB);  // @after
    return printf("descriptor %d\n", dup(0)), 5;
  }
  KEEP(MiB);  // @before
  pid_t child = vfork();
  if (!child) execl("/absent", "absent", NULL), _exit(127);
  EXPECT(ending_of(child), 127);
  MUST(system("echo shell"));
  KEEP(MiB);  // @later
  execl(argv[0], argv[0], "again", NULL);
}
