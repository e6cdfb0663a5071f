"""A worker whose step is many small operations in JAX, each dispatched by itself."""

import os
import sys
import time

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Many of these share the device.
import jax.numpy as jnp  # type: ignore[import-not-found]

weights, inputs = jnp.eye(64), jnp.ones((16, 64))

for _ in sys.stdin:
    started, hidden = time.perf_counter(), inputs
    for _layer in range(25):
        hidden = jnp.tanh(hidden @ weights + inputs) * inputs
    hidden.block_until_ready()
    del hidden
    print(time.perf_counter() - started, flush=True)
