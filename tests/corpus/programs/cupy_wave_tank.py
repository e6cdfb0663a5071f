# Simulates waves in a tank; the scheme needs two earlier fields, but the list of time levels keeps them all.
# expect: finding growth at=leak
# env: CUPY_CACHE_IN_MEMORY=1
import cupy as cp
import numpy as np

N = 512
advance = cp.ElementwiseKernel(
    "raw float32 u, float32 before, int32 side",
    "float32 after",
    """
    int r = i / side, c = i % side;
    if (r == 0 || c == 0 || r == side - 1 || c == side - 1) {
        after = 0;
    } else {
        after = 2 * u[i] - before + 0.2f * (u[i - 1] + u[i + 1] + u[i - side] + u[i + side] - 4 * u[i]);
    }
    """,
    "advance_wave",
)

axis = np.linspace(-1, 1, N, dtype=np.float32)
drop = np.exp(-80 * (axis[:, None] ** 2 + axis[None] ** 2))
levels = [cp.asarray(drop), cp.asarray(drop)]
for step in range(300):
    field = advance(levels[-1], levels[-2], np.int32(N))  # @leak
    levels.append(field)
    if step % 60 == 0:
        print(step, float(field[N // 2, N // 2]))
