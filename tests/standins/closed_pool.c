// A stand-in for a pool that tells nobody of its blocks. It is built under the names of CuPy, XLA and others.
#include <cuda.h>

enum { SEGMENT_BYTES = 256 << 20 };

// GROW is the symbol of the function that takes a segment.
int grow(CUdeviceptr *segment, size_t bytes) __asm__(GROW);
int grow(CUdeviceptr *segment, size_t bytes) { return cuMemAlloc_v2(segment, bytes); }

// Blocks are never given back.
CUdeviceptr pool_take(size_t bytes) {
  static CUdeviceptr next, end;
  if (next + bytes > end) {
    size_t segment_bytes = bytes > SEGMENT_BYTES ? bytes : SEGMENT_BYTES;
    if (grow(&next, segment_bytes)) return 0;
    end = next + segment_bytes;
  }
  return (next += bytes) - bytes;
}
