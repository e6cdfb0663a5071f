# Uploads 200 shards of a data set, then fits a linear model to them for several epochs.
# env: CUPY_CACHE_IN_MEMORY=1
# expect: quiet
import cupy as cp
import numpy as np

rng = np.random.default_rng(2)
truth = rng.standard_normal((128, 1), dtype=np.float32)
shards = []
for _ in range(200):
    features = rng.standard_normal((2048, 128), dtype=np.float32)
    shards.append((cp.asarray(features), cp.asarray(features @ truth)))

weights = cp.zeros((128, 1), dtype=cp.float32)
for _ in range(12):
    for index in rng.permutation(len(shards)):
        x, y = shards[index]
        weights -= 1e-5 * (x.T @ (x @ weights - y))
    print(np.abs(weights.get() - truth).max())
