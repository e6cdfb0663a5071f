// Uses no CUDA. It forks while a thread holds the list of libraries, and the child uses the loader without that list.
#include "hazard.h"
#include <link.h>
#include <semaphore.h>

static sem_t is_held, is_forked;

static int hold(struct dl_phdr_info *module, size_t size, void *unused) {
  sem_post(&is_held);
  return sem_wait(&is_forked), 1;
}

static void *list(void *unused) { return dl_iterate_phdr(hold, NULL), NULL; }

int main(void) {
  sem_init(&is_held, 0, 0), sem_init(&is_forked, 0, 0);
  void *library = load("libm.so.6", RTLD_NOW);
  pthread_t holder = start(list, NULL);
  sem_wait(&is_held);
  pid_t child = fork();
  if (!child) {
    alarm(20);
    CHECK(dlsym(library, "cos") && !dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
    MUST(dlclose(load("libm.so.6", RTLD_NOW)));
    exit(0);
  }
  sem_post(&is_forked);
  join(holder);
  return ending_of(child);
}
