// A plugin with one plan, for whichever cuFFT it is linked to.
#include "hazard.h"

static cufftHandle plan;

void make(void) {
  MUST(cufftPlan1d(&plan, 1 << 20, CUFFT_C2C, 1));
  printf("plan %d\n", plan);
}

void destroy(void) { MUST(cufftDestroy(plan)); }
