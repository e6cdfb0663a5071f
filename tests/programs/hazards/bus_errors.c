// Has its record truncated while it works, or meets a SIGBUS of its own. With a second argument it has a handler for that.
#include <sys/mman.h>

#include "hazard.h"

static char *beyond_the_end;

static void plain(int signal) { _exit(signal == SIGBUS ? 20 : 1); }
static void informed(int signal, siginfo_t *info, void *context) { _exit(info->si_addr == beyond_the_end ? 21 : 1); }

static void *work(void *context) {
  MUST(cuCtxSetCurrent(context));
  for (int round = 0; round < 20000; round++) BORROW(KiB);
  return NULL;
}

int main(int argc, char **argv) {
  if (argc > 2 && !strcmp(argv[2], "plain")) signal(SIGBUS, plain);
  if (argc > 2 && !strcmp(argv[2], "informed"))
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = informed, .sa_flags = SA_SIGINFO}, NULL);
  CUcontext context = open_device(0);
  if (MODE("sent")) raise(SIGBUS);
  if (MODE("fault")) {
    beyond_the_end = mmap(NULL, 1, PROT_READ, MAP_SHARED, open("empty", O_RDWR | O_CREAT, 0600), 0);
    return *(volatile char *)beyond_the_end;
  }
  char record[64];
  sprintf(record, "records/%d.culeak", getpid());
  for (int number = 0; number < 4096; number++) keep_from_stack(number, 3);
  pthread_t other = start(work, context);
  MUST(truncate(record, atoi(argv[1])));
  work(context), join(other);
  puts("survived");
}
