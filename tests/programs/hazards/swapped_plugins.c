// Runs each plugin from the same line and the same address, the one after the other.
#include "hazard.h"

int main(int argc, char **argv) {
  void *places[argc];
  open_device(0);
  for (int index = 1; index < argc; index++) {
    void *plugin = load(argv[index], RTLD_NOW);
    places[index] = dlsym(plugin, "work");
    call(plugin, "work");
    MUST(dlclose(plugin));
  }
  // The first round may have left mappings of the library's own in the way.
  CHECK(places[argc - 1] == places[argc - 2]);
}
