# Answers solar yield queries from a bounded cache of terrain slope tiles.
# expect: clean
import functools
import random

import cupy as cp

random.seed(8)
axis = cp.linspace(0, 6, 1024, dtype=cp.float32)


@functools.lru_cache(maxsize=96)
def slope(tile):
    height = cp.sin(axis[:, None] + tile) * cp.cos(axis[None, :] * (1 + tile % 5))
    return cp.arctan(80 * (cp.roll(height, 1, axis=0) - height))


total = 0.0
for _ in range(2000):
    tile = int(random.expovariate(1 / 45))
    elevation = random.uniform(0.2, 1.3)
    total += float(cp.maximum(cp.sin(slope(tile) + elevation), 0).mean())
print("yield", total, slope.cache_info())
