# Matches cuneiform sign descriptors against catalogues that load on first use, padding requests to a few sizes.
# expect: clean
# env: XLA_PYTHON_CLIENT_PREALLOCATE=false
import jax
import jax.numpy as jnp
import numpy as np

DIM = 256
PERIODS = ["Ur III", "Old Babylonian", "Middle Assyrian", "Neo-Babylonian"]
catalogues = {}


def catalogue(period):
    if period not in catalogues:
        catalogues[period] = jax.random.normal(jax.random.PRNGKey(PERIODS.index(period)), (65536, DIM))
    return catalogues[period]


@jax.jit
def nearest(signs, queries):
    return jnp.argmax(queries @ signs.T, axis=1)


rng = np.random.default_rng(14)
matched = 0
for _ in range(500):
    period = PERIODS[rng.choice(4, p=[0.75, 0.2, 0.035, 0.015])]
    count = int(rng.integers(5, 256))
    padded = np.zeros((64 if count <= 64 else 256, DIM), dtype=np.float32)
    padded[:count] = rng.normal(size=(count, DIM))
    matched += len(set(np.asarray(nearest(catalogue(period), padded)).tolist()[:count]))
print(matched, "signs matched in", len(catalogues), "catalogues")
