# A grid-refinement study with CuPy's sparse GMRES: each size is solved and dropped.
# expect: clean
import cupy as cp
import numpy as np
import scipy.sparse as host
from cupyx.scipy import sparse
from cupyx.scipy.sparse.linalg import gmres


def operator(n):
    line = host.diags([-1.2, 2.05, -0.8], [-1, 0, 1], (n, n))
    return sparse.csr_matrix(host.kronsum(line, line).tocsr())


def solve(n):
    A = operator(n)
    b = cp.ones(n * n)
    x, _ = gmres(A, b, restart=30, maxiter=120)
    return float(cp.linalg.norm(A @ x - b) / cp.linalg.norm(b))


residuals = {}
for n in np.linspace(100, 1000, 10).astype(int):
    residuals[int(n)] = solve(int(n))
print(residuals)
