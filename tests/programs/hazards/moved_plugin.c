// Opens ./plugin.so. By the time that it runs, that name means other.so: through a chdir, or by a rename.
#include "hazard.h"

int main(int argc, char **argv) {
  void *plugin = load("./plugin.so", RTLD_NOW);
  MUST(rename("other.so", MODE("chdir") ? "home/plugin.so" : "plugin.so"));
  if (MODE("chdir")) MUST(chdir("home"));
  open_device(0);
  call(plugin, "work");  // @caller
}
