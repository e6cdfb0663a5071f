# Estimates ore grades by kriging with larger and larger sets of drill holes.
# expect: clean
import cupy as cp

cp.random.seed(6)


def covariance(a, b):
    squared = (a * a).sum(1)[:, None] + (b * b).sum(1)[None, :] - 2 * a @ b.T
    return cp.exp(-cp.sqrt(cp.maximum(squared, 0)) / 0.2)


def estimate(count, blocks):
    holes = cp.random.rand(count, 3)
    grade = cp.sin(4 * holes[:, 0]) + holes[:, 2]
    weights = cp.linalg.solve(covariance(holes, holes) + 0.01 * cp.eye(count), grade)
    return covariance(blocks, holes) @ weights


blocks = cp.random.rand(2000, 3)
truth = cp.sin(4 * blocks[:, 0]) + blocks[:, 2]
for count in range(200, 2601, 200):
    print(count, float(cp.abs(estimate(count, blocks) - truth).mean()))
