// A stand-in for CUDA's runtime, static or shared. Like the real one it links nothing of the driver: it finds
// cuGetProcAddress with dlsym, asks that for cuGetProcAddress, and asks the answer for everything else.
//
// SIMCUDA_RUNTIME_VERSION (13000) says which runtime to be. Before 11030 there is only dlsym.
#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

enum { INSUFFICIENT_DRIVER = 35, INVALID_DEVICE = 101, MAX_DEVICES = 8 };

// The name to ask for, and the ending of the export.
#define FUNCTIONS(X)                                                                                              \
  X(cuInit, ) X(cuDeviceGetCount, ) X(cuDevicePrimaryCtxRetain, ) X(cuCtxSetCurrent, ) X(cuCtxGetCurrent, )      \
  X(cuCtxSynchronize, ) X(cuMemGetInfo, _v2) X(cuMemAlloc, _v2) X(cuMemFree, _v2) X(cuMemAllocPitch, _v2)         \
  X(cuMemAllocManaged, ) X(cuMemHostAlloc, ) X(cuMemFreeHost, ) X(cuMemAllocAsync, ) X(cuMemFreeAsync, )          \
  X(cuMemsetD8, _v2) X(cuMemcpyHtoD, _v2) X(cuStreamCreate, ) X(cuStreamDestroy, _v2)

static struct {
#define X(name, ending) __typeof__(name##ending) *name;
  FUNCTIONS(X) X(cuDevicePrimaryCtxRelease, ) X(cuDevicePrimaryCtxReset, ) X(cuMemAllocAsync_ptsz, )
#undef X
} driver;

static void *library, *get_proc_address;
static int version = 13000, start_status = INSUFFICIENT_DRIVER;
static CUcontext primary[MAX_DEVICES];
static pthread_mutex_t primary_lock = PTHREAD_MUTEX_INITIALIZER;
static __thread CUcontext current;
static __thread int device, last_error;

static void *find(const char *name, const char *exported, int as_of, uint64_t flags) {
  void *function = NULL;
  if (version < 11030) return dlsym(library, exported);
  if (version < 12000) ((__typeof__(cuGetProcAddress) *)get_proc_address)(name, &function, as_of, flags);
  else ((__typeof__(cuGetProcAddress_v2) *)get_proc_address)(name, &function, as_of, flags, NULL);
  return function;
}

static void load(void) {
  const char *chosen = getenv("SIMCUDA_RUNTIME_VERSION");
  if (chosen) version = atoi(chosen);
  if (!(library = dlopen("libcuda.so.1", RTLD_NOW))) return;
  if (version >= 11030) {
    get_proc_address = dlsym(library, version < 12000 ? "cuGetProcAddress" : "cuGetProcAddress_v2");
    get_proc_address = find("cuGetProcAddress", NULL, version, 0);
  }
#define X(name, ending) driver.name = find(#name, #name #ending, version, 0);
  FUNCTIONS(X)
#undef X
  driver.cuDevicePrimaryCtxRelease = find("cuDevicePrimaryCtxRelease", "cuDevicePrimaryCtxRelease", 7000, 0);
  driver.cuDevicePrimaryCtxReset = find("cuDevicePrimaryCtxReset", "cuDevicePrimaryCtxReset", 7000, 0);
  driver.cuMemAllocAsync_ptsz =
      find("cuMemAllocAsync", "cuMemAllocAsync_ptsz", version, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  start_status = driver.cuInit(0);
}

static int start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return start_status;
}

// Makes the thread's device ready. The first call that needs a context makes it.
static int enter(void) {
  CUcontext asked;
  int status = start() ?: driver.cuCtxGetCurrent(&asked);  // Once the driver has shut down, every call ends here.
  if (status) return status;
  pthread_mutex_lock(&primary_lock);
  if (!primary[device]) status = driver.cuDevicePrimaryCtxRetain(&primary[device], device);
  pthread_mutex_unlock(&primary_lock);
  if (status || current == primary[device]) return status;
  return driver.cuCtxSetCurrent(current = primary[device]);
}

static int note(int status) { return status ? last_error = status : 0; }

#define FORWARD(call) return note(enter() ?: driver.call)
#define OUT(pointer) ((CUdeviceptr *)(pointer))

cudaError_t cudaGetLastError(void) { return __atomic_exchange_n(&last_error, 0, __ATOMIC_RELAXED); }
const char *cudaGetErrorString(cudaError_t error) { return error == 2 ? "out of memory" : error ? "error" : "no error"; }
cudaError_t cudaGetDeviceCount(int *count) { return note(start() ?: driver.cuDeviceGetCount(count)); }

cudaError_t cudaGetDevice(int *chosen) {
  *chosen = device;
  return 0;
}

cudaError_t cudaSetDevice(int chosen) {
  if (chosen < 0 || chosen >= MAX_DEVICES) return note(INVALID_DEVICE);
  device = chosen;
  return note(enter());
}

cudaError_t cudaDeviceReset(void) {
  if (!primary[device]) return 0;
  primary[device] = NULL;
  return note(driver.cuDevicePrimaryCtxReset(device) ?: driver.cuDevicePrimaryCtxRelease(device));
}

cudaError_t cudaDeviceSynchronize(void) { FORWARD(cuCtxSynchronize()); }
cudaError_t cudaMemGetInfo(size_t *free, size_t *total) { FORWARD(cuMemGetInfo(free, total)); }
cudaError_t cudaMalloc(void **p, size_t bytes) { FORWARD(cuMemAlloc(OUT(p), bytes)); }
cudaError_t cudaFree(void *p) { FORWARD(cuMemFree((CUdeviceptr)p)); }
cudaError_t cudaMallocManaged(void **p, size_t n, unsigned flags) { FORWARD(cuMemAllocManaged(OUT(p), n, flags)); }
cudaError_t cudaMallocHost(void **p, size_t bytes) { FORWARD(cuMemHostAlloc(p, bytes, 0)); }
cudaError_t cudaFreeHost(void *p) { FORWARD(cuMemFreeHost(p)); }
cudaError_t cudaMallocAsync(void **p, size_t n, cudaStream_t s) { FORWARD(cuMemAllocAsync(OUT(p), n, s)); }
cudaError_t cudaMallocAsync_ptsz(void **p, size_t n, cudaStream_t s) { FORWARD(cuMemAllocAsync_ptsz(OUT(p), n, s)); }
cudaError_t cudaFreeAsync(void *p, cudaStream_t s) { FORWARD(cuMemFreeAsync((CUdeviceptr)p, s)); }
cudaError_t cudaMemset(void *p, int value, size_t bytes) { FORWARD(cuMemsetD8((CUdeviceptr)p, value, bytes)); }
cudaError_t cudaStreamCreate(cudaStream_t *stream) { FORWARD(cuStreamCreate(stream, 0)); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { FORWARD(cuStreamDestroy(stream)); }

cudaError_t cudaMallocPitch(void **p, size_t *pitch, size_t width, size_t height) {
  FORWARD(cuMemAllocPitch(OUT(p), pitch, width, height, 4));
}

// The simulated driver moves no data, so one direction serves for all.
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, int direction) {
  (void)direction;
  FORWARD(cuMemcpyHtoD((CUdeviceptr)to, from, bytes));
}
