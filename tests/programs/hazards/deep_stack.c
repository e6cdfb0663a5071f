// Allocates under 50,000 frames.
#include "hazard.h"

NOINLINE static void descend(int levels) {
  if (levels) descend(levels - 1);
  else for (int round = 0; round < 100; round++) KEEP(KiB);  // @kept
  __asm__ volatile("");
}

int main(void) {
  open_device(0);
  descend(50000);
}
