# Serves vineyard vigour statistics from map tiles held in a least-recently-used cache.
# expect: clean
import random
from functools import lru_cache

import cupy as cp

TILE = 1024


@lru_cache(maxsize=48)
def vigour_tile(tile_id):
    red = 0.05 + 0.1 * cp.random.rand(TILE, TILE, dtype=cp.float32)
    infrared = 0.3 + 0.002 * tile_id + 0.2 * cp.random.rand(TILE, TILE, dtype=cp.float32)
    return (infrared - red) / (infrared + red)


def handle(tile_id, x, y, size):
    plot = vigour_tile(tile_id)[y : y + size, x : x + size]
    return {"mean": float(plot.mean()), "stressed": int((plot < 0.45).sum())}


def main():
    cp.random.seed(5)
    rng = random.Random(5)
    stressed = 0
    for _ in range(1200):
        tile_id = min(int(rng.expovariate(1 / 25)), 199)
        stressed += handle(tile_id, rng.randrange(512), rng.randrange(512), rng.randrange(64, 512))["stressed"]
    print(stressed, "stressed pixels;", vigour_tile.cache_info())


main()
