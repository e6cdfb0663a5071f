// A plugin. Built with and without -DSECOND, it has the same code at the same offsets, from different lines.
#include "hazard.h"

void work(void) {
#ifndef SECOND
  KEEP(1 * MiB);  // @first
#else
  KEEP(2 * MiB);  // @second
#endif
}
