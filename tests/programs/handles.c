// Makes a handle of every library. With "destroy" it destroys them too.
#include <host.h>

int main(int argc, char **argv) {
  void *blas, *light, *dnn, *solver, *sparse, *random, *comm, *aborted;
  ncclUniqueId id;
  open_device(0);
  MUST(ncclGetUniqueId(&id));
  MUST(cublasCreate_v2(&blas));  // @cublas
  MUST(cublasLtCreate(&light));  // @cublas_lt
  MUST(cudnnCreate(&dnn));  // @cudnn
  MUST(cusolverDnCreate(&solver));  // @cusolver
  MUST(cusparseCreate(&sparse));  // @cusparse
  MUST(curandCreateGenerator(&random, 100));  // @curand
  MUST(ncclCommInitRank(&comm, 1, id, 0));  // @nccl
  MUST(ncclCommInitRank(&aborted, 1, id, 0));  // @nccl_aborted
  if (!MODE("destroy")) return 0;
  MUST(cublasDestroy_v2(blas));
  MUST(cublasLtDestroy(light));
  MUST(cudnnDestroy(dnn));
  MUST(cusolverDnDestroy(solver));
  MUST(cusparseDestroy(sparse));
  MUST(curandDestroyGenerator(random));
  MUST(ncclCommDestroy(comm));
  MUST(ncclCommAbort(aborted));
}
