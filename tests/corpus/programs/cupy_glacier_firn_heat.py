# Diffuses heat through glacier firn, and keeps every step's whole grid alive through a view of one borehole.
# expect: finding growth at=leak
import math

import cupy as cp

DEPTH, WIDTH = 1024, 1536
BOREHOLE = 700


def advance(temp, kappa, surface):
    lap = cp.roll(temp, 1, 0) + cp.roll(temp, -1, 0) + cp.roll(temp, 1, 1) + cp.roll(temp, -1, 1) - 4 * temp
    new = temp + kappa * lap  # @leak
    new[0] = surface
    new[-1] = new[-2]
    return new


def main():
    cp.random.seed(11)
    kappa = 0.15 + 0.05 * cp.random.rand(DEPTH, WIDTH, dtype=cp.float32)
    temp = cp.full((DEPTH, WIDTH), -14.0, dtype=cp.float32)
    readings = []
    for day in range(240):
        temp = advance(temp, kappa, -14.0 + 11.0 * math.sin(2 * math.pi * day / 365))
        readings.append(temp[:12, BOREHOLE])
    print("warmest reading per sensor:", cp.stack(readings).max(axis=0).get().round(2))


if __name__ == "__main__":
    main()
