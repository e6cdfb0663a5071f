// Renders a sunset from a 200-brick clock cache, which camera rays fill at first and shadow rays more and more.
// expect: quiet
#include <random>
#include <vector>
#include "../../gpu/must.h"

constexpr int VOXELS = 1 << 17, CAPACITY = 200, FRAMES = 300;
struct Brick { int id; bool referenced; float *density; };
static std::vector<Brick> bricks;
static int hand;

__global__ void decode(float *density, int id) {
  int i = blockIdx.x * 256 + threadIdx.x;
  density[i] = fabsf(sinf(0.003f * i + id));
}

__global__ void march(const float *density, float *light, float length) {
  int i = blockIdx.x * 256 + threadIdx.x;
  light[i] = 1 + (light[i] - 0.5f) * expf(-length * density[i]);
}

static const float *fetch(int id) {
  for (Brick &brick : bricks)
    if (brick.id == id) {
      brick.referenced = true;
      return brick.density;
    }
  Brick *slot;
  if (bricks.size() < CAPACITY) {
    slot = &bricks.emplace_back();
  } else {
    for (; bricks[hand].referenced; hand = (hand + 1) % CAPACITY) bricks[hand].referenced = false;
    slot = &bricks[hand];
    hand = (hand + 1) % CAPACITY;
    MUST(cudaFreeAsync(slot->density, 0));
  }
  *slot = Brick{id, true, nullptr};
  MUST(cudaMallocAsync(&slot->density, VOXELS * sizeof(float), 0));
  decode<<<VOXELS / 256, 256>>>(slot->density, id);
  return slot->density;
}

static void camera_ray(int id, float *image) {
  const float *density = fetch(id);
  march<<<VOXELS / 256, 256>>>(density, image, 1.0f);
}

static void shadow_ray(int id, float *shade) {
  const float *density = fetch(id);
  march<<<VOXELS / 256, 256>>>(density, shade, 3.0f);
}

int main() {
  std::mt19937 rng(47);
  float *image, *shade;
  MUST(cudaMalloc(&image, VOXELS * sizeof(float)));
  MUST(cudaMalloc(&shade, VOXELS * sizeof(float)));
  for (int frame = 0; frame < FRAMES; frame++) {
    MUST(cudaMemset(image, 0, VOXELS * sizeof(float)));
    MUST(cudaMemset(shade, 0, VOXELS * sizeof(float)));
    for (int ray = 0; ray < 24; ray++) {
      if (int(rng() % FRAMES) < frame) shadow_ray(10000 + 3 * frame + rng() % 250, shade);
      else camera_ray(2 * frame + rng() % 250, image);
    }
    fetch(2 * frame + 260);  // Ahead of the camera.
    MUST(cudaDeviceSynchronize());
  }
  for (Brick &brick : bricks) MUST(cudaFreeAsync(brick.density, 0));
  MUST(cudaDeviceSynchronize());
  MUST(cudaFree(image));
  MUST(cudaFree(shade));
}
