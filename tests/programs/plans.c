// Makes a plan in every way that cuFFT offers. With "destroy" it destroys each at once, and so reuses one handle.
#include <host.h>

#define KEEP_OR_DESTROY(call) (MUST(call), MODE("destroy") ? MUST(cufftDestroy(plan)) : (void)0)
#define IN_TWO_STEPS(call) (MUST(cufftCreate(&plan)), KEEP_OR_DESTROY(call))

int main(int argc, char **argv) {
  cufftHandle plan;
  size_t work;
  int n[] = {1 << 20};
  int64_t wide[] = {1 << 20};
  open_device(0);
  KEEP_OR_DESTROY(cufftPlan1d(&plan, 1 << 20, CUFFT_C2C, 1));  // @first
  KEEP_OR_DESTROY(cufftPlan1d(&plan, 1 << 20, CUFFT_C2C, 2));  // @1d
  KEEP_OR_DESTROY(cufftPlan2d(&plan, 1 << 20, 3, CUFFT_C2C));  // @2d
  KEEP_OR_DESTROY(cufftPlan3d(&plan, 1 << 20, 2, 2, CUFFT_C2C));  // @3d
  KEEP_OR_DESTROY(cufftPlanMany(&plan, 1, n, NULL, 1, 0, NULL, 1, 0, CUFFT_C2C, 5));  // @many
  IN_TWO_STEPS(cufftMakePlan1d(plan, 1 << 20, CUFFT_C2C, 6, &work));  // @make_1d
  IN_TWO_STEPS(cufftMakePlan2d(plan, 1 << 20, 7, CUFFT_C2C, &work));  // @make_2d
  IN_TWO_STEPS(cufftMakePlan3d(plan, 1 << 20, 2, 4, CUFFT_C2C, &work));  // @make_3d
  IN_TWO_STEPS(cufftMakePlanMany(plan, 1, n, NULL, 1, 0, NULL, 1, 0, CUFFT_C2C, 9, &work));  // @make_many
  IN_TWO_STEPS(cufftMakePlanMany64(plan, 1, wide, NULL, 1, 0, NULL, 1, 0, CUFFT_C2C, 10, &work));  // @make_many_64
  IN_TWO_STEPS(cufftXtMakePlanMany(plan, 1, wide, NULL, 1, 0, CUDA_C_32F, NULL, 1, 0, CUDA_C_32F, 11, &work, CUDA_C_32F));  // @xt
  printf("%d %zu\n", plan, work);
}
