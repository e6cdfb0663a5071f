// What the hazards have in common.
#pragma once
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <host.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

// Macros, so that the line which uses one is the line that allocates.
#define KEEP(bytes) do { CUdeviceptr memory; MUST(cuMemAlloc_v2(&memory, bytes)); } while (0)
#define BORROW(bytes) \
  do { CUdeviceptr memory; MUST(cuMemAlloc_v2(&memory, bytes)); MUST(cuMemFree_v2(memory)); } while (0)

typedef void *Work(void *);

static inline pthread_t start(Work *work, void *argument) {
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, work, argument));
  return thread;
}

static inline void *join(pthread_t thread) {
  void *result;
  MUST(pthread_join(thread, &result));
  return result;
}

static inline void *load(const char *path, int flags) {
  void *library = dlopen(path, flags);
  if (!library) fprintf(stderr, "%s\n", dlerror());
  CHECK(library);
  return library;
}

static inline void call(void *library, const char *name) {
  void (*function)(void) = (void (*)(void))dlsym(library, name);
  CHECK(function);
  function();
}

// The child's exit status, or minus the signal.
static inline int ending_of(pid_t child) {
  int status;
  EXPECT(waitpid(child, &status, 0), child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

// Keeps 1 KiB from a stack of its own for each number below 16 to the power of `digits`.
NOINLINE __attribute__((unused)) static void keep_from_stack(unsigned number, int digits) {
  CUdeviceptr memory;
#define BRANCH(digit) case digit: keep_from_stack(number / 16, digits - 1); __asm__ volatile("" : : "i"(digit)); break;
#define FOUR(first) BRANCH(first) BRANCH(first + 1) BRANCH(first + 2) BRANCH(first + 3)
  if (digits == 0) MUST(cuMemAlloc_v2(&memory, KiB));
  else switch (number % 16) { FOUR(0) FOUR(4) FOUR(8) FOUR(12) }
}
