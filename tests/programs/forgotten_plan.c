// Three equal plans of 1 GiB, of which the first is never destroyed. Its argument says how that one is used.
#include <host.h>

int main(int argc, char **argv) {
  cufftHandle first, later, failed;
  MUST(cufftPlan1d(&first, MODE("small") ? 1 << 10 : 1 << 28, CUFFT_R2C, 1));  // @first
  if (MODE("at_first")) for (int i = 0; i < 3; i++) MUST(cufftExecR2C(first, NULL, NULL));
  for (int round = 0; round < (MODE("at_first") || MODE("throughout") ? 200 : 2); round++) {
    MUST(cufftPlan1d(&later, 1 << 28, CUFFT_R2C, 1));  // @later
    MUST(cufftExecR2C(later, NULL, NULL));
    MUST(cufftDestroy(later));
    if (MODE("throughout")) MUST(cufftXtExec(first, NULL, NULL, CUFFT_FORWARD));
    if (MODE("at_first") || MODE("throughout")) usleep(10000);
  }
  if (MODE("too_large")) EXPECT(cufftPlan1d(&failed, 1 << 30, CUFFT_Z2Z, 64), CUFFT_ALLOC_FAILED);  // @too_large
}
