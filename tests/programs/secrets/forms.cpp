// A test puts a secret in place of each SECRET, and a number in place of each 1234567.
#include <host.h>

template <typename... Ignored> static NOINLINE int keep(Ignored...) {
  CUdeviceptr kept;
  MUST(cuMemAlloc_v2(&kept, MiB));
  return 0;
}

#define TAKE() MUST(cuMemAlloc_v2(&kept, MiB))

int main() {
  CUdeviceptr kept;
  open_device(0);
  setenv("AWS_ACCESS_KEY", "SECRET", 1); TAKE();
  const char *password = "SECRET"; keep(password); TAKE();
  TAKE();  // The key is SECRET.
  /* SECRET
     SECRET */ TAKE(); /* it's SECRET
   * SECRET
   */
  keep(L"SECRET", u8"SECRET", "\\", "SECRET", "a \" SECRET"); TAKE();
  keep('"', "SECRET", '\'', "SECRET", "//", "SECRET", "/*", "SECRET"); TAKE();
  keep(1'000, "'SECRET", 1234567, 1234567ULL, 0x1234567); TAKE();
  keep(R"(" SECRET)", R"x()" SECRET
SECRET
SECRET)x"); TAKE();
  keep("a\
SECRET"); TAKE();
#define KEY SECRET
  TAKE();
#define LONG_KEY \
  SECRET
  TAKE();
#if 0
  It's SECRET
#ifdef KEY
#endif
  SECRET
#endif
  TAKE();  // a \
  SECRET
  keep(4, "cuda"); TAKE();
}
