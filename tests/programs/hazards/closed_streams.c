// Starts itself again with descriptors 0 to 2 closed, or with stderr a pipe that nobody reads.
#include "hazard.h"

static volatile bool is_over;

static void *chatter(void *unused) {
  while (!is_over)
    for (int stream = 0; stream < 3; stream++) CHECK(write(stream, "chatter!", 8) == -1);
  return NULL;
}

int main(int argc, char **argv) {
  int ends[2];
  if (argc == 2) {
    if (MODE("pipe")) MUST(pipe(ends)), dup2(ends[1], 2), close(ends[0]), signal(SIGPIPE, SIG_DFL);
    else close(0), close(1), close(2);
    execl(argv[0], argv[0], argv[1], "again", NULL);
  }
  pthread_t talker = MODE("chatter") ? start(chatter, NULL) : 0;
  open_device(0);
  for (int number = 0; number < 4096; number++) keep_from_stack(number, 3);
  is_over = true;
  if (talker) join(talker);
  if (MODE("reopened"))
    for (int stream = 0; stream < 3; stream++)
      EXPECT(open((const char *[]){"zero", "one", "two"}[stream], O_WRONLY | O_CREAT, 0600), stream);
  return 7;
}
