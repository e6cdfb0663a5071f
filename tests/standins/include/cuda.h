// The simulated driver's functions, under their exported names. Enums are plain numbers and handles plain pointers.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef unsigned long long CUdeviceptr, CUmemGenericAllocationHandle, CUtexObject, CUsurfObject;
typedef void *CUcontext, *CUstream, *CUevent, *CUarray, *CUmipmappedArray, *CUmemoryPool, *CUmodule, *CUlibrary;
typedef void *CUfunction, *CUkernel, *CUgraph, *CUgraphExec, *CUexternalMemory;

enum { CUDA_ERROR_INVALID_VALUE = 1, CUDA_ERROR_OUT_OF_MEMORY = 2, CUDA_ERROR_DEINITIALIZED = 4 };
enum { CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM = 2 };
enum { CU_MEM_ALLOCATION_TYPE_PINNED = 1, CU_MEM_ALLOCATION_TYPE_MANAGED = 2 };
enum { CU_MEM_LOCATION_TYPE_DEVICE = 1, CU_MEM_LOCATION_TYPE_HOST = 2 };
enum { CU_GRAPH_NODE_TYPE_GRAPH = 4, CU_GRAPH_NODE_TYPE_MEM_ALLOC = 10, CU_GRAPH_NODE_TYPE_CONDITIONAL = 13 };
enum { CU_AD_FORMAT_HALF = 0x10, CU_AD_FORMAT_FLOAT = 0x20 };
enum { CU_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT = 5 };
enum { CU_STREAM_CAPTURE_MODE_GLOBAL = 0 };

typedef struct { size_t Width, Height; unsigned Format, NumChannels; } CUDA_ARRAY_DESCRIPTOR;
typedef struct { size_t Width, Height, Depth; unsigned Format, NumChannels, Flags; } CUDA_ARRAY3D_DESCRIPTOR;
typedef struct { int type, id; } CUmemLocation;
typedef struct { int type, handleTypes; CUmemLocation location; uint64_t rest[2]; } CUmemAllocationProp;
typedef struct { int allocType, handleTypes; CUmemLocation location; uint64_t rest[9]; } CUmemPoolProps;
typedef struct { CUmemPoolProps poolProps; uint64_t access[2]; size_t bytesize; CUdeviceptr dptr; } CUDA_MEM_ALLOC_NODE_PARAMS;
typedef struct {
  int type, reserved[3];
  union {
    CUDA_MEM_ALLOC_NODE_PARAMS alloc;
    struct { CUgraph graph; uint64_t ownership; } graph;
    struct { uint64_t handle, shape; CUgraph *phGraph_out; } conditional;
  };
} CUgraphNodeParams;
typedef struct { char reserved[64]; } CUipcMemHandle;
typedef struct { int type; void *handle[2]; uint64_t size; unsigned rest[17]; } CUDA_EXTERNAL_MEMORY_HANDLE_DESC;
typedef struct { uint64_t offset, size; unsigned rest[17]; } CUDA_EXTERNAL_MEMORY_BUFFER_DESC;
typedef struct { unsigned grid[3], block[3], shared; CUstream stream; void *attrs; unsigned count; } CUlaunchConfig;

int cuInit(unsigned flags);
int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags);
int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *outcome);
int cuDeviceGetCount(int *count);

int cuDevicePrimaryCtxRetain(CUcontext *, int device);
int cuDevicePrimaryCtxRelease(int device), cuDevicePrimaryCtxRelease_v2(int device);
int cuDevicePrimaryCtxReset(int device), cuDevicePrimaryCtxReset_v2(int device);
int cuCtxCreate_v2(CUcontext *, unsigned flags, int device);
int cuCtxCreate_v3(CUcontext *, void *affinities, int count, unsigned flags, int device);
int cuCtxCreate_v4(CUcontext *, void *parameters, unsigned flags, int device);
int cuCtxDestroy(CUcontext), cuCtxDestroy_v2(CUcontext), cuCtxSetCurrent(CUcontext), cuCtxGetCurrent(CUcontext *);
int cuCtxAttach(CUcontext *, unsigned flags), cuCtxDetach(CUcontext), cuCtxSynchronize(void);
int cuGreenCtxCreate(void **, void *resources, int device, unsigned flags), cuGreenCtxDestroy(void *);
int cuCtxSetLimit(int limit, size_t value);

int cuMemGetInfo_v2(size_t *free, size_t *total);
int cuMemAlloc_v2(CUdeviceptr *, size_t bytes);
int cuMemAllocPitch_v2(CUdeviceptr *, size_t *pitch, size_t width, size_t height, unsigned element);
int cuMemAllocManaged(CUdeviceptr *, size_t bytes, unsigned flags);
int cuMemFree_v2(CUdeviceptr);
int cuMemAllocHost_v2(void **, size_t bytes), cuMemHostAlloc(void **, size_t bytes, unsigned flags);
int cuMemFreeHost(void *);
int cuMemHostRegister(void *, size_t bytes, unsigned flags), cuMemHostRegister_v2(void *, size_t bytes, unsigned flags);
int cuMemHostUnregister(void *);
int cuMemsetD8_v2(CUdeviceptr, unsigned char value, size_t bytes);
typedef struct { size_t before[4]; CUdeviceptr srcDevice; size_t after[11]; } CUDA_MEMCPY2D;
int cuMemcpy2D_v2(const CUDA_MEMCPY2D *), cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes);
int cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes);

int cuArrayCreate_v2(CUarray *, const CUDA_ARRAY_DESCRIPTOR *);
int cuArray3DCreate_v2(CUarray *, const CUDA_ARRAY3D_DESCRIPTOR *);
int cuMipmappedArrayCreate(CUmipmappedArray *, const CUDA_ARRAY3D_DESCRIPTOR *, unsigned levels);
int cuArrayDestroy(CUarray), cuMipmappedArrayDestroy(CUmipmappedArray);
int cuTexObjectCreate(CUtexObject *, const void *resource, const void *sampling, const void *view);
int cuSurfObjectCreate(CUsurfObject *, const void *resource);
int cuTexObjectDestroy(CUtexObject), cuSurfObjectDestroy(CUsurfObject);

int cuMemAllocAsync(CUdeviceptr *, size_t bytes, CUstream), cuMemAllocAsync_ptsz(CUdeviceptr *, size_t bytes, CUstream);
int cuMemAllocFromPoolAsync(CUdeviceptr *, size_t bytes, CUmemoryPool, CUstream);
int cuMemAllocFromPoolAsync_ptsz(CUdeviceptr *, size_t bytes, CUmemoryPool, CUstream);
int cuMemFreeAsync(CUdeviceptr, CUstream), cuMemFreeAsync_ptsz(CUdeviceptr, CUstream);
int cuMemPoolCreate(CUmemoryPool *, const CUmemPoolProps *), cuMemPoolDestroy(CUmemoryPool);
int cuDeviceGetMemPool(CUmemoryPool *, int device), cuMemGetDefaultMemPool(CUmemoryPool *, CUmemLocation *, int type);
int cuMemPoolGetAttribute(CUmemoryPool, int attribute, void *value);
int cuMemPoolSetAttribute(CUmemoryPool, int attribute, void *value);

int cuMemAddressReserve(CUdeviceptr *, size_t bytes, size_t alignment, CUdeviceptr hint, uint64_t flags);
int cuMemAddressFree(CUdeviceptr, size_t bytes);
int cuMemCreate(CUmemGenericAllocationHandle *, size_t bytes, const CUmemAllocationProp *, uint64_t flags);
int cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *, void *address);
int cuMemRelease(CUmemGenericAllocationHandle);
int cuMemMap(CUdeviceptr, size_t bytes, size_t offset, CUmemGenericAllocationHandle, uint64_t flags);
int cuMemUnmap(CUdeviceptr, size_t bytes);
int cuMemExportToShareableHandle(void *descriptor, CUmemGenericAllocationHandle, int type, uint64_t flags);
int cuMulticastCreate(CUmemGenericAllocationHandle *, const void *properties);
int cuMulticastBindMem(CUmemGenericAllocationHandle, size_t offset, CUmemGenericAllocationHandle, size_t, size_t, uint64_t);
int cuMulticastUnbind(CUmemGenericAllocationHandle, int device, size_t offset, size_t bytes);

int cuIpcGetMemHandle(CUipcMemHandle *, CUdeviceptr);
int cuIpcOpenMemHandle(CUdeviceptr *, CUipcMemHandle, unsigned flags);
int cuIpcOpenMemHandle_v2(CUdeviceptr *, CUipcMemHandle, unsigned flags);
int cuIpcCloseMemHandle(CUdeviceptr);
int cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *, void *descriptor, int type);
int cuImportExternalMemory(CUexternalMemory *, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *);
int cuExternalMemoryGetMappedBuffer(CUdeviceptr *, CUexternalMemory, const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *);
int cuDestroyExternalMemory(CUexternalMemory);

int cuStreamCreate(CUstream *, unsigned flags), cuStreamCreateWithPriority(CUstream *, unsigned flags, int priority);
int cuStreamDestroy(CUstream), cuStreamDestroy_v2(CUstream), cuStreamSynchronize(CUstream);
int cuEventCreate(CUevent *, unsigned flags), cuEventDestroy(CUevent), cuEventDestroy_v2(CUevent);
int cuEventRecord(CUevent, CUstream), cuEventSynchronize(CUevent);
int cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end);

int cuModuleLoadData(CUmodule *, const void *ptx), cuModuleLoadFatBinary(CUmodule *, const void *ptx);
int cuModuleLoadDataEx(CUmodule *, const void *ptx, unsigned count, int *options, void **values);
int cuModuleUnload(CUmodule), cuModuleGetFunction(CUfunction *, CUmodule, const char *name);
int cuLibraryLoadData(CUlibrary *, const void *ptx, int *, void **, unsigned, int *, void **, unsigned);
int cuLibraryUnload(CUlibrary), cuLibraryGetKernel(CUkernel *, CUlibrary, const char *name);
int cuLibraryGetGlobal(CUdeviceptr *, size_t *bytes, CUlibrary, const char *name);
typedef int CUlaunch(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned shared, CUstream,
                     void **arguments, void **extra);
CUlaunch cuLaunchKernel, cuLaunchKernel_ptsz;
int cuLaunchKernelEx(const CUlaunchConfig *, CUfunction, void **arguments, void **extra);

int cuStreamBeginCapture_v2(CUstream, int mode), cuStreamEndCapture(CUstream, CUgraph *);
int cuGraphCreate(CUgraph *, unsigned flags), cuGraphClone(CUgraph *, CUgraph), cuGraphDestroy(CUgraph);
int cuStreamBeginCaptureToGraph(CUstream, CUgraph, void *after, void *edges, size_t count, int mode);
int cuGraphAddMemAllocNode(void **node, CUgraph, void *after, size_t count, CUDA_MEM_ALLOC_NODE_PARAMS *);
int cuGraphAddNode(void **node, CUgraph, void *after, size_t count, CUgraphNodeParams *);
typedef struct { CUfunction func; unsigned shape[7]; void **kernelParams, **extra, *kern, *ctx; } CUDA_KERNEL_NODE_PARAMS;
int cuGraphAddKernelNode_v2(void **node, CUgraph, void *after, size_t count, const CUDA_KERNEL_NODE_PARAMS *);
int cuDeviceGraphMemTrim(int device);
int cuGraphInstantiateWithFlags(CUgraphExec *, CUgraph, uint64_t flags);
int cuGraphLaunch(CUgraphExec, CUstream), cuGraphExecDestroy(CUgraphExec);

int cuLogsRegisterCallback(void (*)(void *data, int level, char *text, size_t bytes), void *data, void **handle);
int cuLogsCurrent(unsigned *position, unsigned flags), cuLogsDumpToFile(unsigned *position, const char *path, unsigned flags);
int cuLogsDumpToMemory(unsigned *position, char *buffer, size_t *bytes, unsigned flags);

// From CUDA 13.1 on.
int cuMulticastBindMem_v2(CUmemGenericAllocationHandle, int device, size_t offset, CUmemGenericAllocationHandle, size_t, size_t, uint64_t);
int cuMulticastBindAddr_v2(CUmemGenericAllocationHandle, int device, size_t offset, CUdeviceptr, size_t bytes, uint64_t flags);
int cuLogicalEndpointBindMem(unsigned id, int device, size_t offset, CUmemGenericAllocationHandle, size_t, size_t, uint64_t);
int cuLogicalEndpointDestroy(unsigned id);
int cuGraphAddNode_v3(void **node, CUgraph, void *after, void *edges, size_t count, CUgraphNodeParams *);
int cuStreamBeginRecaptureToGraph(CUstream, int mode, CUgraph, void *callback, void *data);

bool simcudaSetOtherBytes(int device, uint64_t bytes);
bool simcudaTakeUnseen(int device, uint64_t bytes);

#ifdef __cplusplus
}
#endif
