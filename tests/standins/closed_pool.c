// A stand-in for a pool that tells nobody of its blocks. It is built under the file names of CuPy, XLA and others.
#include <cuda.h>

enum { SEGMENT_BYTES = 256 << 20 };

// Blocks are never given back.
CUdeviceptr pool_take(size_t bytes) {
  static CUdeviceptr next, end;
  if (next + bytes > end) {
    size_t segment_bytes = bytes > SEGMENT_BYTES ? bytes : SEGMENT_BYTES;
    if (cuMemAlloc_v2(&next, segment_bytes)) return 0;
    end = next + segment_bytes;
  }
  return (next += bytes) - bytes;
}
