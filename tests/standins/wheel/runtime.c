// What a real framework needs of CUDA's runtime, beyond the stand-in that the test programs use. MAJOR is the version of
// CUDA that the framework was built for. Kernels do nothing, and whatever is copied from the device is zeros.
#include "../cudart.c"

#include <string.h>

#include "kernels.h"

enum { NOT_SUPPORTED = 801 };
enum { KIB = 1 << 10, THREADS = 1024, THREADS_PER_MULTIPROCESSOR = 2048, MULTIPROCESSORS = 132 };

typedef struct { unsigned x, y, z; } dim3;
typedef struct { dim3 grid, block; size_t shared; cudaStream_t stream; } Launch;

// The driver's function of this name, looked up once.
#define DRIVER(name)                                          \
  ({                                                          \
    static int (*function)();                                 \
    if (!function) function = find(#name, #name, version, 0); \
    function;                                                 \
  })
#define CALL(name, ...) note(enter() ?: DRIVER(name)(__VA_ARGS__))
// The same for a function that needs no context.
#define ASK(name, ...) note(start() ?: DRIVER(name)(__VA_ARGS__))

// Versions and errors

int cudaDriverGetVersion(int *found) { return ASK(cuDriverGetVersion, found); }
int cudaRuntimeGetVersion(int *found) { return *found = MAJOR * 1000, 0; }
int cudaPeekAtLastError(void) { return last_error; }
const char *cudaGetErrorName(int error) { return cudaGetErrorString(error); }

static int not_supported(void) { return NOT_SUPPORTED; }

// PyTorch insists on finding functions that it seldom calls. Those that the simulated driver lacks fail when called.
int cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned as_of, uint64_t flags, int *outcome) {
  int status = start();
  if (status) return note(status);
  *function = find(name, name, as_of, flags) ?: not_supported;
  if (outcome) *outcome = 0;
  return 0;
}

int cudaGetDriverEntryPoint(const char *name, void **function, uint64_t flags, int *outcome) {
  return cudaGetDriverEntryPointByVersion(name, function, MAJOR * 1000, flags, MAJOR >= 12 ? outcome : NULL);
}

// Devices

// The start of `cudaDeviceProp`, from which CUDA 13 removed some fields.
typedef struct {
  char name[256], uuid[16], luid[12];
  size_t memory, shared_per_block;
  int registers_per_block, warp_size;
  size_t pitch;
  int threads_per_block, block_size[3], grid_size[3];
  size_t constant_memory;
  int major, minor;
  size_t texture_alignments[2];
  int overlap[MAJOR < 13], multiprocessors, texture_limits[MAJOR < 13 ? 44 : 41];
  size_t surface_alignment;
  int concurrent_kernels, ecc, pci_bus, pci_device, pci_domain, tcc, copy_engines, unified_addressing;
  int memory_clock[MAJOR < 13], bus_width, caches[2], threads_per_multiprocessor, features[3];
  size_t shared_per_multiprocessor;
  int registers_per_multiprocessor;
} Properties;

int cudaGetDeviceProperties(Properties *properties, int ordinal) {
  *properties = (Properties){
      .shared_per_block = 48 * KIB, .shared_per_multiprocessor = 228 * KIB, .warp_size = 32, .major = 9,
      .registers_per_block = 64 * KIB, .registers_per_multiprocessor = 64 * KIB, .unified_addressing = 1,
      .threads_per_block = THREADS, .block_size = {THREADS, THREADS, 64}, .grid_size = {INT32_MAX, 65535, 65535},
      .multiprocessors = MULTIPROCESSORS, .threads_per_multiprocessor = THREADS_PER_MULTIPROCESSOR, .pci_bus = ordinal,
  };
  return ASK(cuDeviceGetName, properties->name, (int)sizeof properties->name, ordinal)
      ?: ASK(cuDeviceGetUuid, properties->uuid, ordinal) ?: ASK(cuDeviceTotalMem, &properties->memory, ordinal);
}

int cudaDeviceGetAttribute(int *value, int which, int ordinal) { return ASK(cuDeviceGetAttribute, value, which, ordinal); }
int cudaDeviceGetStreamPriorityRange(int *least, int *greatest) { return *least = 0, *greatest = -5, 0; }
int cudaDeviceCanAccessPeer(int *can) { return *can = 0, 0; }

// Memory

int cudaHostAlloc(void **p, size_t bytes, unsigned flags) { FORWARD(cuMemHostAlloc(p, bytes, flags)); }
int cudaHostRegister(void *p, size_t bytes, unsigned flags) { return CALL(cuMemHostRegister, p, bytes, flags); }
int cudaHostUnregister(void *p) { return CALL(cuMemHostUnregister, p); }
int cudaDeviceGetDefaultMemPool(void **pool, int ordinal) { return CALL(cuDeviceGetDefaultMemPool, pool, ordinal); }
int cudaMemPoolGetAttribute(void *pool, int which, void *value) { return CALL(cuMemPoolGetAttribute, pool, which, value); }
int cudaMemPoolSetAttribute(void *pool, int which, void *value) { return CALL(cuMemPoolSetAttribute, pool, which, value); }
int cudaMemPoolTrimTo(void *pool, size_t keep) { return CALL(cuMemPoolTrimTo, pool, keep); }
int cudaMemsetAsync(void *p, int value, size_t n, cudaStream_t s) { return CALL(cuMemsetD8Async, p, value, n, s); }

// This runtime makes no graphs.
int cudaDeviceGetGraphMemAttribute(int ordinal, int which, size_t *bytes) { return *bytes = 0, 0; }

typedef struct { int is_pinned, device; } PointerAttributes;

// PyTorch asks this only of the host's memory, to learn whether it is pinned.
int cudaPointerGetAttributes(PointerAttributes *attributes, const void *p) {
  size_t start, bytes;
  attributes->is_pinned = !enter() && !DRIVER(cuMemGetAddressRange)(&start, &bytes, p);
  attributes->device = device;
  return 0;
}

int cudaMemcpyAsync(void *to, const void *from, size_t bytes, int direction, cudaStream_t stream) {
  if (direction == cudaMemcpyHostToDevice) return CALL(cuMemcpyHtoDAsync, to, from, bytes, stream);
  if (direction == cudaMemcpyDeviceToHost) return CALL(cuMemcpyDtoHAsync, memset(to, 0, bytes), from, bytes, stream);
  return CALL(cuMemcpyAsync, to, from, bytes, stream);
}

// Streams and events

int cudaStreamCreateWithFlags(cudaStream_t *s, unsigned flags) { FORWARD(cuStreamCreate(s, flags)); }
int cudaStreamCreateWithPriority(cudaStream_t *s, unsigned f, int p) { return CALL(cuStreamCreateWithPriority, s, f, p); }
int cudaStreamSynchronize(cudaStream_t s) { return CALL(cuStreamSynchronize, s); }
int cudaStreamWaitEvent(cudaStream_t s, void *event, unsigned flags) { return CALL(cuStreamWaitEvent, s, event, flags); }
int cudaStreamIsCapturing(cudaStream_t s, int *status) { return CALL(cuStreamIsCapturing, s, status); }
int cudaStreamGetCaptureInfo(cudaStream_t s, int *status) { return cudaStreamIsCapturing(s, status); }
int cudaThreadExchangeStreamCaptureMode(int *mode) { return ASK(cuThreadExchangeStreamCaptureMode, mode); }
int cudaEventCreateWithFlags(void **event, unsigned flags) { return CALL(cuEventCreate, event, flags); }
int cudaEventDestroy(void *event) { return CALL(cuEventDestroy, event); }
int cudaEventRecord(void *event, cudaStream_t s) { return CALL(cuEventRecord, event, s); }
int cudaEventRecordWithFlags(void *event, cudaStream_t s) { return cudaEventRecord(event, s); }
int cudaEventQuery(void *event) { return CALL(cuEventQuery, event); }
int cudaEventSynchronize(void *event) { return CALL(cuEventSynchronize, event); }

// Launches

static __thread Launch configured;

int __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  configured = (Launch){grid, block, shared, stream};
  return 0;
}

int __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, cudaStream_t *stream) {
  *grid = configured.grid, *block = configured.block, *shared = configured.shared, *stream = configured.stream;
  return 0;
}

static int load_image(Image *image) {
  char *ptx = declare_kernels(image);
  int status = CALL(cuLibraryLoadData, &image->library, ptx, NULL, NULL, 0, NULL, NULL, 0);
  free(ptx);
  return status;
}

// As in the real runtime, an image is loaded when one of its kernels is first launched.
static int load_kernel(Kernel *kernel) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  int status = kernel->image->library ? 0 : load_image(kernel->image);
  if (!status && !kernel->handle) status = CALL(cuLibraryGetKernel, &kernel->handle, kernel->image->library, kernel->name);
  pthread_mutex_unlock(&lock);
  return status;
}

int __cudaGetKernel(Kernel **kernel, const void *host_function) { return *kernel = kernel_of(host_function), 0; }

int __cudaLaunchKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream) {
  return load_kernel(kernel) ?: CALL(cuLaunchKernel, kernel->handle, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                     (unsigned)shared, stream, arguments, NULL);
}

int cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream) {
  return __cudaLaunchKernel(kernel_of(function), grid, block, arguments, shared, stream);
}

int cudaLaunchKernelExC(const Launch *launch, const void *function, void **arguments) {
  return cudaLaunchKernel(function, launch->grid, launch->block, arguments, launch->shared, launch->stream);
}

int cudaFuncSetAttribute(void) { return 0; }
int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks) { return *blocks = 1, 0; }

// The one function of the other libraries that must give an answer.
int cublasLtMatmulAlgoGetHeuristic(void *handle, void *operation, void *a, void *b, void *c, void *d, void *preference,
                                   int wanted, void *algorithms, int *found) {
  *found = 1;
  return 0;
}
