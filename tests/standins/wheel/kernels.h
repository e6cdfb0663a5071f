// The kernels that nvcc's code registers as its library loads.
#pragma once

// One compiled source file.
typedef struct {
  const void *wrapper;
  void *library;
} Image;

typedef struct {
  const void *host_function;
  const char *name;
  Image *image;
  void *handle;
} Kernel;

// The caller's `host_function` must have been registered.
Kernel *kernel_of(const void *host_function);
// PTX that declares each of the image's kernels, with the sizes of its arguments. The caller frees it.
char *declare_kernels(const Image *);
