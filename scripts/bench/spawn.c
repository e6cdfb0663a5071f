// A worker that starts /bin/true as often as each line says, preloading its argument, and prints the seconds for one.
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "seconds.h"

extern char **environ;

int main(int argc, char **argv) {
  char *command[] = {"/bin/true", NULL};
  setenv("LD_PRELOAD", argv[1], 1);
  for (int times, status; scanf("%d", &times) == 1; fflush(stdout)) {
    double started = seconds();
    for (int count = 0; count < times; count++) {
      pid_t child;
      if (posix_spawn(&child, command[0], NULL, NULL, command, environ) || waitpid(child, &status, 0) < 0) return 1;
    }
    printf("%g\n", (seconds() - started) / times);
  }
}
