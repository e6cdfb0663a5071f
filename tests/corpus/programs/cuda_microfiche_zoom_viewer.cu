// Renders microfiche pages, and keeps the old pitched canvas each time that the viewer's window is resized.
// expect: finding growth at=leak
#include <cuda_runtime.h>
#include "must.h"

struct Canvas {
    char *pixels = nullptr;
    size_t pitch = 0;
    int width = 0, height = 0;
};

__global__ void draw(char *pixels, size_t pitch, int width, int frame) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    if (x >= width) return;
    float ink = ((x + frame) / 9 + y / 14) % 5 ? 0.9f : 0.1f;
    ((float4 *)(pixels + y * pitch))[x] = make_float4(ink, ink, 0.8f * ink, 1.0f);
}

static void fit(Canvas &c, int width, int height) {
    if (c.width == width && c.height == height) return;
    MUST(cudaMallocPitch((void **)&c.pixels, &c.pitch, width * sizeof(float4), height));  // @leak
    c.width = width;
    c.height = height;
}

int main() {
    srand(16);
    Canvas canvas;
    int width = 1920, height = 1080;
    double brightness = 0;
    for (int frame = 0; frame < 900; frame++) {
        if (rand() % 36 == 0) {
            width = 1600 + rand() % 1200;
            height = 900 + rand() % 700;
        }
        fit(canvas, width, height);
        draw<<<dim3((width + 255) / 256, height), 256>>>(canvas.pixels, canvas.pitch, width, frame);
        float corner;
        MUST(cudaMemcpy(&corner, canvas.pixels, sizeof corner, cudaMemcpyDeviceToHost));
        brightness += corner;
    }
    printf("mean corner brightness %.3f\n", brightness / 900);
    MUST(cudaFree(canvas.pixels));
    return 0;
}
