// Loads the libraries that its arguments name.
#include "hazard.h"

int main(int argc, char **argv) {
  for (int index = 1; index < argc; index++) load(argv[index], RTLD_NOW);
  puts("main");
}
