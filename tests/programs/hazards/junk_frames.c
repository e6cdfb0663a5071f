// Allocates on a coroutine, under code that has no unwind table and leaves junk in the frame pointer.
#include "hazard.h"
#include <sys/mman.h>
#include <ucontext.h>

void call_with_frame_pointer(void (*function)(void), uintptr_t junk);
__asm__(".text\ncall_with_frame_pointer:\n"
#ifdef __x86_64__
        "push %rbp\n mov %rsi, %rbp\n call *%rdi\n pop %rbp\n ret\n"
#else
        "stp x29, x30, [sp, #-16]!\n mov x29, x1\n blr x0\n ldp x29, x30, [sp], #16\n ret\n"
#endif
);

static char *stack_end;

static void allocate(void) {
  KEEP(KiB);  // @kept
}

static void work(void) {
  uintptr_t end = (uintptr_t)stack_end, loop[2] = {(uintptr_t)loop, (uintptr_t)work + 9};
  uintptr_t into_guard[2] = {end, (uintptr_t)allocate + 9}, into_data[2] = {end - 16, (uintptr_t)&stack_end};
  uintptr_t junk[] = {0, 1, 4096, end - 8, end, end + 3, ~(uintptr_t)0, ~(uintptr_t)15, (uintptr_t)1 << 62,
                      (uintptr_t)loop, (uintptr_t)into_guard, (uintptr_t)into_data};
  for (int round = 0; round < 24; round++) call_with_frame_pointer(allocate, junk[round % 12]);
  for (uintptr_t word = (uintptr_t)junk, left = 100; left--; word += 8) call_with_frame_pointer(allocate, word);
}

int main(void) {
  static ucontext_t coroutine, home;
  char *stack = mmap(NULL, 128 * KiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(stack, 0xa5, 64 * KiB);
  MUST(mprotect(stack_end = stack + 64 * KiB, 64 * KiB, PROT_NONE));
  open_device(0);
  MUST(getcontext(&coroutine));
  coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = 64 * KiB};
  coroutine.uc_link = &home;
  makecontext(&coroutine, work, 0);
  MUST(swapcontext(&home, &coroutine));
  KEEP(MiB);  // @home
}
