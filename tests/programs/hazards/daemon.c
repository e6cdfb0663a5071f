// Uses CUDA, closes every descriptor, opens its own data under each number, and carries on.
#include "hazard.h"

int main(void) {
  open_device(0);
  KEEP(MiB);
  for (int file = 0; file < 1024; file++) close(file);
  MUST(chdir("home"));
  for (int file = 0; file < 64; file++) {
    char name[8];
    sprintf(name, "%d", file);
    EXPECT(open(name, O_RDWR | O_CREAT, 0600), file);
    EXPECT(write(file, "data", 4), 4);
  }
  MUST(chdir("/"));
  clearenv();
  for (int number = 0; number < 4096; number++) keep_from_stack(number, 3);
  for (int file = 0; file < 64; file++) EXPECT(lseek(file, 0, SEEK_CUR), 4);
}
