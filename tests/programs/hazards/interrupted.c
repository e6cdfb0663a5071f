// A signal handler calls exit() while its thread is in the library, which then holds whichever lock the argument names.
// The exit handler does what destructors do. With a second argument it also joins a thread that uses CUDA.
#include "hazard.h"
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>

static const char *trap = "";
static const char *plugin;
static CUcontext context;
static CUdeviceptr model;
static pthread_t worker;
static volatile bool has_worker, is_leaving;
// The driver holds a lock of its own across a fork, so nothing can call it from there.
static bool is_forking;

static void spring(const char *name) {
  if (strcmp(trap, name) != 0 || gettid() != getpid()) return;
  trap = "";
  raise(SIGALRM);
}

// The library calls each of these with a lock held.
void *mmap(void *start, size_t bytes, int access, int kind, int file, off_t offset) {
  if (access != PROT_NONE && file < 0) spring("heap");
  return (void *)syscall(SYS_mmap, start, bytes, access, kind, file, offset);
}

int posix_fallocate(int file, off_t start, off_t bytes) {
  spring("record");
  return ftruncate(file, start + bytes) ? errno : 0;
}

int mprotect(void *start, size_t bytes, int access) {
  spring("loader");
  return syscall(SYS_mprotect, start, bytes, access);
}

// It is registered before the library's handler, and so runs after it.
static void before_fork(void) { spring("fork"); }
static void register_early(void) { pthread_atfork(before_fork, NULL, NULL); }
__attribute__((section(".preinit_array"), used)) static void (*early)(void) = register_early;

static void leave_on(int signal) { exit(7); }

static void *work(void *unused) {
  while (!is_leaving) usleep(1000);
  if (!is_forking) MUST(cuCtxSetCurrent(context));
  CHECK(dlsym(RTLD_DEFAULT, "cuMemAllocManaged"));
  for (int number = 0; number < 64 && !is_forking; number++) keep_from_stack(number, 4);
  return NULL;
}

static void clean_up(void) {
  is_leaving = true;
  if (has_worker) join(worker);
  if (!is_forking) MUST(cuMemFree_v2(model));
  CHECK(dlsym(RTLD_DEFAULT, "cuMemAllocPitch_v2"));
  if (plugin) MUST(dlclose(load(plugin, RTLD_NOW)));
  printf("cleaned up");
}

static void fork_once(void) {
  pid_t child = fork();
  if (child == 0) _exit(0);
  EXPECT(ending_of(child), 0);
}

int main(int argc, char **argv) {
  context = open_device(0);
  MUST(cuMemAlloc_v2(&model, MiB));  // @model
  is_forking = MODE("fork") || MODE("any_instant");
  if (is_forking) MUST(cuMemFree_v2(model));
  if (argc > 2) worker = start(work, NULL), has_worker = true;
  plugin = getenv("PLUGIN");
  atexit(clean_up);
  signal(SIGALRM, leave_on);
  if (MODE("any_instant")) {
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1000 + getpid() % 97 * 37}, NULL);
    for (;;) fork_once();
  }
  trap = argv[1];
  if (MODE("fork")) fork_once();
  else if (MODE("loader")) load(getenv("FIRST_PLUGIN"), RTLD_NOW);
  else for (int number = 0; number < 20000; number++) keep_from_stack(number, 4);
  return 1;
}
