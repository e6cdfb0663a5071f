# Fits a hologram's twelve depth planes, freeing three more at each stage, when Adam makes their two moments.
# expect: quiet
import cupy as cp
import numpy as np

SIDE, PLANES = 768, 12
rng = np.random.default_rng(12)
adam = cp.ElementwiseKernel(
    "float32 gradient, float32 rate",
    "float32 value, float32 mean, float32 square",
    """
    mean = 0.9f * mean + 0.1f * gradient;
    square = 0.99f * square + 0.01f * gradient * gradient;
    value -= rate * mean / (sqrtf(square) + 1e-6f);
    """,
    "adam",
)
measured = cp.asarray(rng.random((SIDE, SIDE), dtype=np.float32))
phases = [cp.asarray(rng.random((SIDE, SIDE), dtype=np.float32)) for _ in range(PLANES)]
moments = {}

for free in range(3, PLANES + 1, 3):
    for _ in range(70):
        residual = -measured
        for phase in phases:
            residual += cp.cos(phase)
        for depth, phase in enumerate(phases[:free]):
            if depth not in moments:
                moments[depth] = (cp.zeros_like(phase), cp.zeros_like(phase))
            adam(-residual * cp.sin(phase), np.float32(0.01), phase, *moments[depth])
    print(free, "planes:", float((residual * residual).sum()))
