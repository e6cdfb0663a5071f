# Solves the heat equation on ever finer grids, so CuPy's pool keeps blocks of rising sizes that are no longer in use.
# env: CUPY_CACHE_IN_MEMORY=1
# expect: clean
import cupy as cp


def solve(side):
    u = cp.zeros((side, side), dtype=cp.float32)
    u[0] = 1
    for _ in range(150):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return float(u[4, side // 2])


for side in range(256, 2049, 128):
    print(side, solve(side))
