# Applies a fixed menu of filters to batches, so CuPy compiles a kernel for each the first time it is asked for.
# env: CUPY_CACHE_IN_MEMORY=1
# expect: quiet
import random

import cupy as cp
import numpy as np

filters = [cp.sqrt, cp.exp, cp.log1p, cp.sin, cp.cos, cp.tanh, cp.square, cp.negative, cp.floor, cp.arctan]
choices = random.Random(1)
batch = cp.asarray(np.random.default_rng(1).random(1 << 20, dtype=np.float32))
for request in range(6000):
    result = batch
    for apply in choices.choices(filters, weights=range(10, 0, -1), k=2):
        result = apply(result)
    if request % 50 == 0:
        result[:16].get()
