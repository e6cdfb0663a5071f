// Usage: scale ALLOCATIONS STACKS. Keeps them all.
#include "hazard.h"

int main(int argc, char **argv) {
  int allocations = atoi(argv[1]), stacks = atoi(argv[2]);
  open_device(0);
  for (int number = 0; number < allocations; number++) keep_from_stack(number % stacks, 5);
}
