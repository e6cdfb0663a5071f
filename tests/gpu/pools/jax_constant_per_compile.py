# jax#282. Every call compiles a new closure over a large table. The cache, here imitated, keeps each with its copy.
# env: XLA_CLIENT_MEM_FRACTION=0.03
# read: run
# says: help: .*(compil|jit)
# expect: finding growth at=call
import functools
import os

import jax
import jax.numpy as jnp
import numpy
import pynvml

pynvml.nvmlInit()
compiled = functools.lru_cache(maxsize=4096)(jax.jit)


def own_mib():
    listed = pynvml.nvmlDeviceGetComputeRunningProcesses(pynvml.nvmlDeviceGetHandleByIndex(0))
    return sum(p.usedGpuMemory for p in listed if p.pid == os.getpid()) >> 20


def score(x, seed):
    table = numpy.random.default_rng(seed).random((2048, 2048), dtype="float32")
    return compiled(lambda v: (v[:, None] * table).sum())(x)  # @call


x = jnp.ones(2048)
marks = []
for seed in range(16):
    score(x, seed).block_until_ready()
    marks.append((own_mib(), (jax.devices()[0].memory_stats() or {}).get("bytes_in_use", 0) >> 20))
rise = [last - first for first, last in zip(marks[0], marks[-1])]
print(
    "REPRODUCED:" if sum(rise) > 150 else "NOT REPRODUCED:",
    f"+{rise[0]} MiB in the driver, +{rise[1]} MiB in XLA's pool",
)
