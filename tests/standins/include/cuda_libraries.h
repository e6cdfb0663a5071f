// The functions of the simulated cuFFT, cuDNN, cuBLAS and their kin.
#pragma once
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int cufftHandle;
enum { CUFFT_C2C = 0x29, CUFFT_R2C = 0x2a, CUFFT_Z2Z = 0x69, CUFFT_FORWARD = -1, CUFFT_ALLOC_FAILED = 2 };
enum { CUDA_C_32F = 4 };

int cufftPlan1d(cufftHandle *, int x, int type, int batch);
int cufftPlan2d(cufftHandle *, int x, int y, int type);
int cufftPlan3d(cufftHandle *, int x, int y, int z, int type);
int cufftPlanMany(cufftHandle *, int rank, int *n, int *in, int, int, int *out, int, int, int type, int batch);
int cufftCreate(cufftHandle *), cufftDestroy(cufftHandle);
int cufftMakePlan1d(cufftHandle, int x, int type, int batch, size_t *work);
int cufftMakePlan2d(cufftHandle, int x, int y, int type, size_t *work);
int cufftMakePlan3d(cufftHandle, int x, int y, int z, int type, size_t *work);
int cufftMakePlanMany(cufftHandle, int rank, int *n, int *in, int, int, int *out, int, int, int type, int batch,
                      size_t *work);
int cufftMakePlanMany64(cufftHandle, int rank, int64_t *n, int64_t *in, int64_t, int64_t, int64_t *out, int64_t,
                        int64_t, int type, int64_t batch, size_t *work);
int cufftXtMakePlanMany(cufftHandle, int rank, int64_t *n, int64_t *in, int64_t, int64_t, int in_type, int64_t *out,
                        int64_t, int64_t, int out_type, int64_t batch, size_t *work, int execution_type);
int cufftSetAutoAllocation(cufftHandle, int automatic), cufftSetWorkArea(cufftHandle, void *area);
int cufftExecC2C(cufftHandle, void *in, void *out, int direction), cufftExecR2C(cufftHandle, void *in, void *out);
int cufftXtMalloc(cufftHandle, void **descriptor, int format), cufftXtFree(void *descriptor);
int cufftXtExec(cufftHandle, void *in, void *out, int direction);

typedef void (*cudnnCallback_t)(int severity, void *user_data, const void *debug, const char *message);
typedef struct { int algo, status; float time; size_t memory; int rest[5]; } cudnnConvolutionFwdAlgoPerf_t;
enum { CUDNN_BACKEND_ENGINECFG = 3, CUDNN_BACKEND_ENGINEHEUR = 4, CUDNN_BACKEND_EXECUTION_PLAN = 5 };
enum { CUDNN_BACKEND_OPERATIONGRAPH = 15, CUDNN_BACKEND_VARIANT_PACK = 16 };

int cudnnCreate(void **), cudnnDestroy(void *);
int cudnnSetCallback(unsigned mask, void *user_data, cudnnCallback_t);
int cudnnGetCallback(unsigned *mask, void **user_data, cudnnCallback_t *);
typedef int cudnnFind(void *handle, void *, void *, void *convolution, void *, int wanted, int *found, void *results);
typedef int cudnnFindEx(void *handle, void *, void *, void *, void *, void *convolution, void *, void *, int wanted,
                        int *found, void *results, void *workspace, size_t workspace_bytes);
cudnnFind cudnnFindConvolutionForwardAlgorithm, cudnnFindConvolutionBackwardDataAlgorithm,
    cudnnFindConvolutionBackwardFilterAlgorithm;
cudnnFindEx cudnnFindConvolutionForwardAlgorithmEx, cudnnFindConvolutionBackwardDataAlgorithmEx,
    cudnnFindConvolutionBackwardFilterAlgorithmEx;
int cudnnBackendCreateDescriptor(int type, void **), cudnnBackendFinalize(void *), cudnnBackendDestroyDescriptor(void *);
int cudnnBackendExecute(void *handle, void *plan, void *variant_pack);

int cublasCreate_v2(void **), cublasDestroy_v2(void *);
int cublasSscal_v2(void *, int count, const float *factor, float *values, int stride);
int cublasLtCreate(void **), cublasLtDestroy(void *);
int cusolverDnCreate(void **), cusolverDnDestroy(void *);
int cusparseCreate(void **), cusparseDestroy(void *);
int curandCreateGenerator(void **, int type), curandDestroyGenerator(void *);

typedef struct { char internal[128]; } ncclUniqueId;
int ncclGetUniqueId(ncclUniqueId *);
int ncclCommInitRank(void **, int ranks, ncclUniqueId, int rank), ncclCommDestroy(void *), ncclCommAbort(void *);
int ncclCommSplit(void *parent, int colour, int key, void **, void *config), ncclGroupStart(void), ncclGroupEnd(void);
int ncclCommShrink(void *parent, int *excluded, int count, void **, void *config, int flags);
int ncclCommGrow(void *parent, int ranks, ncclUniqueId *, int rank, void **, void *config);
int ncclAllReduce(const void *sent, void *received, size_t count, int kind, int operation, void *, void *stream);
int ncclCommSuspend(void *, int flags), ncclCommResume(void *);
int ncclMemAlloc(void **, size_t bytes), ncclMemFree(void *);

#ifdef __cplusplus
}
#endif
