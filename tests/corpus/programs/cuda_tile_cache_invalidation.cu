// Keeps the 64 newest map tiles, but about one tile in fifty is invalidated, which drops it without a free.
// expect: finding growth at=leak
#include <algorithm>
#include <deque>
#include <random>
#include "../../gpu/must.h"

struct Tile { unsigned key, *pixels; };

__global__ void draw(unsigned *pixels, unsigned key) { pixels[blockIdx.x * 512 + threadIdx.x] = key ^ threadIdx.x; }

__global__ void blend(const unsigned *pixels, unsigned *screen) {
  int i = blockIdx.x * 512 + threadIdx.x;
  screen[i] = (screen[i] + pixels[i]) / 2;
}

int main() {
  std::mt19937 rng(31);
  std::deque<Tile> cache;
  unsigned *screen;
  MUST(cudaMalloc(&screen, MiB));
  MUST(cudaMemset(screen, 0, MiB));
  for (int request = 0; request < 6000; request++) {
    unsigned key = rng() % 300;
    auto tile = std::find_if(cache.begin(), cache.end(), [&](const Tile &t) { return t.key == key; });
    if (tile == cache.end()) {
      if (cache.size() == 64) {
        MUST(cudaFreeAsync(cache.front().pixels, 0));
        cache.pop_front();
      }
      unsigned *pixels;
      MUST(cudaMallocAsync(&pixels, MiB, 0));  // @leak
      draw<<<512, 512>>>(pixels, key);
      tile = cache.insert(cache.end(), Tile{key, pixels});
    }
    blend<<<512, 512>>>(tile->pixels, screen);
    if (rng() % 64 == 0) cache.erase(cache.begin() + rng() % cache.size());
    if (request % 50 == 0) MUST(cudaDeviceSynchronize());
  }
  for (Tile &tile : cache) MUST(cudaFreeAsync(tile.pixels, 0));
  MUST(cudaDeviceSynchronize());
  MUST(cudaFree(screen));
}
