// Resamples video frames through a texture object that it creates for each frame and never destroys.
// expect: finding growth at=leak
#include "../../gpu/must.h"

const int side = 512;

__global__ void zoom(cudaTextureObject_t source, float *out, float scale) {
  out[blockIdx.x * side + threadIdx.x] = tex2D<float>(source, threadIdx.x * scale, blockIdx.x * scale);
}

static void render(cudaArray_t picture, float *out, float scale) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = picture;
  cudaTextureDesc sampling = {};
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
  sampling.filterMode = cudaFilterModeLinear;
  sampling.readMode = cudaReadModeElementType;
  cudaTextureObject_t texture;
  MUST(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));  // @leak
  zoom<<<side, side>>>(texture, out, scale);
}

int main() {
  const size_t row = side * sizeof(float);
  cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
  cudaArray_t picture;
  float *frame;
  MUST(cudaMallocArray(&picture, &floats, side, side));
  MUST(cudaMalloc(&frame, row * side));
  MUST(cudaMemset(frame, 0, row * side));
  for (int number = 0; number < 4000; number++) {
    MUST(cudaMemcpy2DToArray(picture, 0, 0, frame, row, row, side, cudaMemcpyDeviceToDevice));
    render(picture, frame, 0.99f);
    if (number % 30 == 0) MUST(cudaDeviceSynchronize());
  }
  MUST(cudaDeviceSynchronize());
  MUST(cudaFree(frame));
  MUST(cudaFreeArray(picture));
}
