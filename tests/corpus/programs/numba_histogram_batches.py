# Uploads batches of varying sizes and adds each to a histogram, leaving the frees to Numba's deferred queue.
# expect: quiet
import numpy as np

np.row_stack = np.vstack  # Numba still uses the name that NumPy has dropped.
from numba import cuda


@cuda.jit
def count(values, bins):
    i = cuda.grid(1)
    if i < values.size:
        cuda.atomic.add(bins, values[i], 1)


rng = np.random.default_rng(8)
bins = cuda.to_device(np.zeros(256, dtype=np.int32))
for _ in range(500):
    size = int(rng.integers(100_000, 400_000))
    batch = cuda.to_device(rng.integers(0, 256, size, dtype=np.int32))
    count[(size + 255) // 256, 256](batch, bins)
print(bins.copy_to_host().sum())
