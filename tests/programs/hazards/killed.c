// Kills its children at random instants, and prints the pid of each with the allocations that it had finished.
#include "hazard.h"
#include <sys/mman.h>

int main(void) {
  volatile int *finished = mmap(NULL, 4, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  srand(getpid());
  for (int round = 0; round < 16; round++) {
    *finished = -1;
    pid_t child = fork();
    if (!child) {
      *finished = 0;
      for (open_device(0);; ++*finished) keep_from_stack(*finished, 3);
    }
    while (*finished < 0) usleep(20);
    usleep(rand() % (200 << round / 2));
    MUST(kill(child, SIGKILL));
    EXPECT(ending_of(child), -SIGKILL);
    printf("%d %d\n", child, *finished);
  }
}
