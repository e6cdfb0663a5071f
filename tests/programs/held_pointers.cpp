// Keeps one buffer to the end, in the way that its argument names, and loses another.
#include <err.h>
#include <host.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <thread>

#include "scan_start.h"

static NOINLINE CUdeviceptr take() {
  CUdeviceptr buffer;
  MUST(cuMemAlloc_v2(&buffer, MiB));  // @kept
  return buffer;
}

static NOINLINE void lose() {
  CUdeviceptr buffer;
  MUST(cuMemAlloc_v2(&buffer, MiB));  // @lost
}

static NOINLINE void wipe_stack() {
  volatile char bytes[64 * KiB];
  for (auto &byte : bytes) byte = 0;
}

struct __attribute__((packed)) Packed {
  char tag[3];
  CUdeviceptr buffer;
};

Packed packed;
void *volatile global;
thread_local volatile CUdeviceptr own;
sem_t ready;

static NOINLINE void under_key(int earlier_keys) {
  pthread_key_t key;
  for (int count = 0; count <= earlier_keys; count++) MUST(pthread_key_create(&key, nullptr));
  MUST(pthread_setspecific(key, new CUdeviceptr(take())));
}

// The global points at one word of the table, and the buffer is at another.
static NOINLINE void in_table(void *table, size_t pointed_at, size_t kept_at) {
  global = (CUdeviceptr *)table + pointed_at;
  ((CUdeviceptr *)table)[kept_at] = take();
}

static void *map(size_t bytes, int flags) { return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0); }

// The size word that glibc writes from 2.43 on.
static NOINLINE void *as_newer_glibc(void *block) {
  volatile size_t *size = (size_t *)block - 1;
  CHECK(*size & 2);
  if ((*size & ~7) % 4096 == 0) *size = *size - 16;
  return block;
}

static NOINLINE void wait_with_register(CUdeviceptr disguised) {
#ifdef __x86_64__
  register CUdeviceptr buffer asm("r14") = ~disguised;
#else
  register CUdeviceptr buffer asm("x27") = ~disguised;
#endif
  for (;;) {
    asm volatile("" : "+r"(buffer));
    pause();
  }
}

template <typename Work>
static void in_waiting_thread(Work work) {
  std::thread([work] {
    start();
    work();
    wipe_stack();
    sem_post(&ready);
    for (;;) pause();
  }).detach();
  sem_wait(&ready);
}

static NOINLINE void keep(int argc, char **argv) {
  if (MODE("key") || MODE("forked")) under_key(0);
  if (MODE("late_key")) under_key(100);
  if (MODE("others_key")) in_waiting_thread([] { under_key(0); });
  if (MODE("others_variable")) in_waiting_thread([] { own = take(); });
  if (MODE("main_threads_variable")) own = take();
  if (MODE("interior")) in_table(calloc(1, 100 * KiB), 10000, 1);
  if (MODE("interior_of_mapped_block")) in_table(calloc(1, 64 * MiB), MiB, 1);
  if (MODE("aligned_block")) in_table(aligned_alloc(64 * KiB, 64 * MiB), 0, MiB);
  if (MODE("newer_glibc")) in_table(as_newer_glibc(calloc(1, 64 * MiB)), 0, MiB);
  if (MODE("mapped_table")) in_table(map(MiB, MAP_PRIVATE), 50000, 1000);
  if (MODE("shared_table")) in_table(map(MiB, MAP_SHARED), 0, 1000);
  if (MODE("reserved_table")) in_table(map(64 * GiB, MAP_PRIVATE | MAP_NORESERVE), 0, 4 * GiB);
  if (MODE("pinned_table")) {
    void *table;
    MUST(cuMemHostAlloc(&table, MiB, 0));
    in_table(table, 0, 1000);
  }
  if (MODE("packed_global")) packed.buffer = take();
  if (MODE("packed_block")) global = new Packed{{}, take()};
  if (MODE("register")) std::thread(wait_with_register, ~take()).detach();
}

int main(int argc, char **argv) {
  if (MODE("forked") && fork() != 0) return wait(nullptr) < 0;
  start();
  keep(argc, argv);
  lose();
  wipe_stack();
  if (MODE("main_threads_variable")) std::thread(exit, 0).join();
  if (MODE("main_threads_local") || MODE("local_at_errx")) {
    volatile CUdeviceptr local = take();
    if (MODE("local_at_errx")) errx(0, "giving up");
    std::thread(exit, 0).join();
    return local == 0;
  }
}
