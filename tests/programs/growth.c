// Allocates in the pattern that its argument names, beside a buffer that comes and goes at every step.
#include <host.h>

enum { STEPS = 640 };

static CUdeviceptr held[STEPS * 4];
static int count;

static NOINLINE void keep(size_t bytes) {
  MUST(cuMemAlloc_v2(&held[count++], bytes));  // @suspect
}

static void drop_all(void) {
  while (count > 0) MUST(cuMemFree_v2(held[--count]));
}

// Reaches `keep` through a stack of its own for each depth.
static NOINLINE void keep_at_depth(int depth) {
  if (depth > 0) keep_at_depth(depth - 1);
  else keep(MiB);
  __asm__ volatile("");
}

static void step(int argc, char **argv, int number) {
  if (MODE("steadily") || (MODE("late") && number > STEPS / 2) || (MODE("until_evaluation") && number < STEPS * 3 / 4)) keep(MiB);
  if (MODE("per_epoch") && number % 64 == 63) keep(500 * MiB);
  if (MODE("many_stacks") && number % 2 == 0) keep_at_depth(number / 2 % 100);
  if (MODE("lengthening")) {
    keep((number + 1) * MiB);
    if (count == 2) MUST(cuMemFree_v2(held[0])), held[0] = held[--count];
  }
  if (MODE("keys_and_values")) {
    for (int layer = 0; layer < 4; layer++) {
      keep((number + 1) * MiB);
      if (count == 5) MUST(cuMemFree_v2(held[layer])), held[layer] = held[--count];
    }
  }
  if (MODE("at_the_very_end") && number >= 100 * STEPS - STEPS) keep(MiB);
  if (MODE("filled_cache")) {
    if (count < 40) keep(MiB);
    MUST(cuMemsetD8_v2(held[number % count], 0, MiB));
  }
  if (MODE("saw_tooth")) number % 32 == 31 ? drop_all() : keep(MiB);
  if (MODE("longer_batches")) keep((number + 1) * MiB), drop_all();
  if (MODE("few") && number % 100 == 0) keep(MiB);
}

int main(int argc, char **argv) {
  open_device(0);
  if (MODE("weights")) while (count < 1000) keep(MiB);
  for (int number = 0; number < (MODE("at_the_very_end") ? 100 * STEPS : STEPS); number++) {
    for (int layer = 0; layer < 4; layer++) {
      CUdeviceptr activation;
      MUST(cuMemAlloc_v2(&activation, 8 * MiB));  // @activation
      MUST(cuMemFree_v2(activation));
    }
    step(argc, argv, number);
  }
  drop_all();
}
