// Prints all that a guest could leave behind in a process. With -DUSE_CUDA it uses CUDA first.
#include "hazard.h"
#include <dirent.h>
#include <sys/stat.h>

static void count(const char *path) {
  struct dirent **names;
  printf("%s: %d\n", path, scandir(path, &names, NULL, NULL));
}

int main(void) {
  umask(0);
#ifdef USE_CUDA
  open_device(0);
  for (int number = 0; number < 4096; number++) keep_from_stack(number, 3);
#else
  char line[4096];
  for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
    CHECK(!strstr(line, "libcuda.so") && !strstr(line, "libnvidia"));
#endif
  count("/proc/self/fd");
  count("/proc/self/task");
  sigset_t blocked, pending;
  MUST(pthread_sigmask(SIG_BLOCK, NULL, &blocked) || sigpending(&pending));
  for (int signal = 1; signal < 32; signal++) {
    struct sigaction action;
    MUST(sigaction(signal, NULL, &action));
#ifdef USE_CUDA
    if (signal == SIGBUS) action.sa_handler = SIG_DFL;  // The one handler of the library's, which bus_errors.c tests.
#endif
    printf("%d%d%d ", action.sa_handler != SIG_DFL, sigismember(&blocked, signal), sigismember(&pending, signal));
  }
  stack_t alternate;
  MUST(sigaltstack(NULL, &alternate));
  for (char **variable = environ; *variable; variable++)
    if (strncmp(*variable, "LD_PRELOAD=", 11)) printf("%.*s ", (int)strcspn(*variable, "="), *variable);
  printf("%d %o %d\n", alternate.ss_flags, umask(0), wait(NULL));
}
