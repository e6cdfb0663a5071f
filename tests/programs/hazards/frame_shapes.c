// Functions with frames of many shapes, each of which calls `next`. The unwinder's property test chains them.
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>

typedef void Next(void);

#define KEEP(memory) __asm__ volatile("" : : "r"(memory) : "memory")

static volatile int length = 200;
static __thread Next *pending;

static void plain(Next *next) {
  next();
  KEEP(next);
}

static void large(Next *next) {
  char buffer[40000];
  next();
  KEEP(buffer);
}

static void variable(Next *next) {
  char *buffer = alloca(length);
  next();
  KEEP(buffer);
}

static void aligned(Next *next) {
  _Alignas(256) char buffer[256];
  next();
  KEEP(buffer);
}

// On x86-64, GCC describes this frame with DWARF expressions.
static void realigned(Next *next) {
  _Alignas(64) char fixed[64];
  char buffer[length];
  next();
  KEEP(fixed);
  KEEP(buffer);
}

// With enough values alive, the frame pointer's register holds one of them.
static void crowded(Next *next) {
  int a = length, b = length, c = length, d = length, e = length, f = length;
  next();
  length = a | b | c | d | e | f;
}

static int compare(const void *first, const void *second) {
  pending();
  return first < second;
}

static void through_libc(Next *next) {
  int pair[] = {2, 1};
  pending = next;
  qsort(pair, 2, sizeof *pair, compare);
}

static void handle(int signal) {
  pending();
  KEEP(signal);
}

static void through_signal(Next *next) {
  pending = next;
  // Handlers are the whole process's, so each build of this file has a signal of its own.
  sigaction(SIGRTMIN + BUILD, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_NODEFER}, NULL);
  raise(SIGRTMIN + BUILD);
  KEEP(next);
}

void (*const shapes[8])(Next *) = {plain, large, variable, aligned, realigned, crowded, through_libc, through_signal};
