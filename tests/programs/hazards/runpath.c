// Finds outer.so by RUNPATH. That is this file again, which finds its neighbours by its own RUNPATH and by $ORIGIN.
#include "hazard.h"

void find_neighbours(void) {
  call(load("first.so", RTLD_NOW), "work");
  call(load("$ORIGIN/second.so", RTLD_LAZY), "work");
}

int main(void) {
  open_device(0);
  CHECK(!dlopen("first.so", RTLD_NOW));
  call(load("outer.so", RTLD_NOW), "find_neighbours");
}
