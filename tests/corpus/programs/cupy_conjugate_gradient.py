# Solves a screened Poisson equation for several sources by conjugate gradients.
# expect: clean
# env: CUPY_CACHE_IN_MEMORY=1
import cupy as cp
import numpy as np

operator = cp.ElementwiseKernel(
    "raw float64 x, int64 cells",
    "float64 y",
    "y = 2.05 * x[i] - (i > 0 ? x[i - 1] : 0.0) - (i < cells - 1 ? x[i + 1] : 0.0)",
    "screened_laplacian",
)
axpy = cp.ElementwiseKernel("float64 a, float64 x, float64 y", "float64 z", "z = a * x + y", "axpy")
dot = cp.ReductionKernel("float64 x, float64 y", "float64 s", "x * y", "a + b", "s = a", "0", "inner")


def solve(b, tolerance=1e-10):
    x, r, p = cp.zeros_like(b), b.copy(), b.copy()
    norms = [float(dot(r, r))]
    while norms[-1] > tolerance * norms[0] and len(norms) < 150:
        q = operator(p, b.size, cp.empty_like(p))
        alpha = norms[-1] / float(dot(p, q))
        x, r = axpy(alpha, p, x), axpy(-alpha, q, r)
        norms.append(float(dot(r, r)))
        p = axpy(norms[-1] / norms[-2], p, r)
    return x, len(norms)


rng = np.random.default_rng(38)
for source in range(6):
    field, iterations = solve(cp.asarray(rng.standard_normal(200_000)))
    print(f"source {source}: {iterations} iterations, centre {float(field[100_000]):.4f}")
