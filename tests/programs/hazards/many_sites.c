// Usage: many_sites STACKS MILLISECONDS. Makes and frees a buffer from each stack, with a pause after every thousand.
#include "hazard.h"

NOINLINE static void borrow_from_stack(unsigned number, int digits) {
#undef BRANCH
#define BRANCH(digit) case digit: borrow_from_stack(number / 16, digits - 1); __asm__ volatile("" : : "i"(digit)); break;
  if (digits == 0) BORROW(KiB);
  else switch (number % 16) { FOUR(0) FOUR(4) FOUR(8) FOUR(12) }
}

int main(int argc, char **argv) {
  open_device(0);
  for (int number = 0; number < atoi(argv[1]); number++) {
    borrow_from_stack(number, 5);
    if (number % 1000 == 0) usleep(atoi(argv[2]) * 1000);
  }
}
