# Runs a Gray-Scott reaction for several feed rates and copies occasional pictures to the host.
# expect: clean
# env: CUPY_CACHE_IN_MEMORY=1
import cupy as cp
import numpy as np

N = 384
react = cp.ElementwiseKernel(
    "float32 u0, raw float32 u, raw float32 v, float32 feed, int32 side",
    "float32 un, float32 vn",
    """
    int r = i / side, c = i % side;
    int up = ((r + side - 1) % side) * side + c, down = ((r + 1) % side) * side + c;
    int left = r * side + (c + side - 1) % side, right = r * side + (c + 1) % side;
    float v0 = v[i], rate = u0 * v0 * v0;
    un = u0 + 0.16f * (u[up] + u[down] + u[left] + u[right] - 4 * u0) - rate + feed * (1 - u0);
    vn = v0 + 0.08f * (v[up] + v[down] + v[left] + v[right] - 4 * v0) + rate - (feed + 0.06f) * v0;
    """,
    "gray_scott",
)

rng = np.random.default_rng(41)
for feed in (0.03, 0.035, 0.04, 0.05):
    seed = np.zeros((N, N), np.float32)
    seed[170:210, 170:210] = rng.uniform(0.2, 0.3, (40, 40))
    u, v = cp.asarray(1 - 2 * seed), cp.asarray(seed)
    movie = []
    for step in range(1000):
        u, v = react(u, u, v, np.float32(feed), np.int32(N))
        if step % 100 == 99:
            movie.append(cp.asnumpy(v))
    print(f"feed {feed}: {len(movie)} pictures, pattern covers {(movie[-1] > 0.1).mean():.3f}")
