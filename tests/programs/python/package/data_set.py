"""A long list of arrays, beside a data set that is too large to search."""

import gc

from simarray import Array

gc.disable()
samples = [[[[number]]] for number in range(1_000_000)]
outputs = [None] * 30_000 + [Array(1 << 20) for _ in range(100)]
