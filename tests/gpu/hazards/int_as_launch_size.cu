// The driver reads only the lower half of the size in a launch's `extra`, so a program can give it an int.
// expect: clean
// build: -lcuda
#include <cuda.h>

#include <initializer_list>

#include "must.h"

int main() {
  MUST(cudaSetDevice(0));
  CUmodule module;
  CUfunction kernel;
  MUST(cuModuleLoadData(&module, ".version 7.0\n.target sm_52\n.address_size 64\n.visible .entry idle(.param .u64 data) { ret; }"));
  MUST(cuModuleGetFunction(&kernel, module, "idle"));
  void *data = nullptr;
  for (int upper_half : {1, 4096, -1}) {
    int size[] = {sizeof data, upper_half};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &data, CU_LAUNCH_PARAM_BUFFER_SIZE, size, CU_LAUNCH_PARAM_END};
    for (int round = 0; round < 3000; round++) MUST(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  }
  MUST(cuModuleUnload(module));
}
