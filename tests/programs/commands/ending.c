// Ends in the way that its argument names, with 1 GiB live unless TIDY is set.
#include <host.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static CUdeviceptr memory;

static void give_back(void) { MUST(cuMemFree_v2(memory)); }

static int wait_by(const char *call, pid_t child) {
  int status = 0;
  siginfo_t details;
  if (!strcmp(call, "wait")) EXPECT(wait(&status), child);
  if (!strcmp(call, "waitpid")) EXPECT(waitpid(child, &status, 0), child);
  if (!strcmp(call, "wait3")) EXPECT(wait3(&status, 0, NULL), child);
  if (!strcmp(call, "wait4")) EXPECT(wait4(child, &status, 0, NULL), child);
  if (!strcmp(call, "waitid")) return waitid(P_PID, child, &details, WEXITED) ?: details.si_status;
  if (!strcmp(call, "null")) return waitpid(child, NULL, 0) == child ? SIGBUS : 0;
  return WTERMSIG(status);
}

int main(int argc, char **argv) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  if (MODE("before_cuda")) abort();
  if (MODE("child")) {
    pid_t child = fork();
    if (!child) signal(SIGBUS, SIG_DFL), raise(SIGBUS);
    EXPECT(wait_by(argv[2], child), SIGBUS);
  }
  open_device(0);
  MUST(cuMemAlloc_v2(&memory, GiB));  // @live
  if (MODE("quick_exit") && getenv("TIDY")) at_quick_exit(give_back);
  else if (getenv("TIDY")) give_back();
  if (MODE("signal")) signal(atoi(argv[2]), SIG_DFL), raise(atoi(argv[2]));
  if (MODE("exec")) execvp(argv[2], argv + 2);
  if (MODE("quick_exit")) quick_exit(5);
  if (MODE("syscall")) syscall(SYS_exit_group, 0);
}
