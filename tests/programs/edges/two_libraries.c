// Two lines each make a library take memory. The first library is unloaded, and nothing tells whose memory that gave back.
#include <host.h>

int main(void) {
  CUlibrary first, second;
  open_device(0);
  MUST(cuLibraryLoadData(&first, ".global .align 1 .b8 table[536870912];", NULL, NULL, 0, NULL, NULL, 0));
  MUST(cuLibraryLoadData(&second, ".global .align 1 .b8 table[536870912];", NULL, NULL, 0, NULL, NULL, 0));
  MUST(cuLibraryGetGlobal(NULL, NULL, first, "table"));  // @first
  MUST(cuLibraryGetGlobal(NULL, NULL, second, "table"));
  MUST(cuLibraryUnload(first));
}
