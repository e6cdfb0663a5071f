# Solves for an aquifer's drawdown by conjugate gradients on finer and finer meshes.
# expect: clean
import cupy as cp


def operator(u):
    out = 4.001 * u
    out[1:] -= u[:-1]
    out[:-1] -= u[1:]
    out[:, 1:] -= u[:, :-1]
    out[:, :-1] -= u[:, 1:]
    return out


def solve(n):
    residual = 1e-6 * cp.random.rand(n, n)
    residual[n // 2, n // 3] = 1.0
    head = cp.zeros_like(residual)
    direction = residual.copy()
    norm = float((residual * residual).sum())
    for _ in range(80):
        product = operator(direction)
        alpha = norm / float((direction * product).sum())
        head += alpha * direction
        residual -= alpha * product
        previous, norm = norm, float((residual * residual).sum())
        direction = residual + (norm / previous) * direction
    return float(head.max()), norm**0.5


cp.random.seed(2)
for n in (256, 512, 768, 1024, 1536, 2048, 3072, 4096):
    drawdown, error = solve(n)
    print(f"{n:5d}: drawdown {drawdown:.5f}, residual {error:.2e}")
