// The stand-in for CUDA's runtime.
#pragma once
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int cudaError_t;
typedef void *cudaStream_t;
enum { cudaSuccess = 0, cudaErrorMemoryAllocation = 2 };
enum { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost = 2, cudaMemcpyDeviceToDevice = 3 };

cudaError_t cudaGetLastError(void);
const char *cudaGetErrorString(cudaError_t);
cudaError_t cudaGetDeviceCount(int *count), cudaGetDevice(int *device), cudaSetDevice(int device);
cudaError_t cudaDeviceSynchronize(void), cudaDeviceReset(void);
cudaError_t cudaMemGetInfo(size_t *free, size_t *total);
cudaError_t cudaMalloc(void **, size_t bytes), cudaFree(void *);
cudaError_t cudaMallocPitch(void **, size_t *pitch, size_t width, size_t height);
cudaError_t cudaMallocManaged(void **, size_t bytes, unsigned flags);
cudaError_t cudaMallocHost(void **, size_t bytes), cudaFreeHost(void *);
cudaError_t cudaMallocAsync(void **, size_t bytes, cudaStream_t), cudaFreeAsync(void *, cudaStream_t);
cudaError_t cudaMallocAsync_ptsz(void **, size_t bytes, cudaStream_t);
cudaError_t cudaMemset(void *, int value, size_t bytes);
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, int direction);
cudaError_t cudaStreamCreate(cudaStream_t *), cudaStreamDestroy(cudaStream_t);

#ifdef __cplusplus
}

template <class T>
static inline cudaError_t cudaMalloc(T **pointer, size_t bytes) {
  return ::cudaMalloc(reinterpret_cast<void **>(pointer), bytes);
}
#endif
