# Integrates an ensemble of Lorenz systems in chunks and reports how the members spread.
# expect: clean
# env: XLA_CLIENT_MEM_FRACTION=0.04
import jax
import jax.numpy as jnp
import numpy as np


def slope(state):
    x, y, z = state
    return jnp.stack([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])


@jax.jit
def integrate(state):
    def midpoint(_, s):
        return s + 0.005 * slope(s + 0.0025 * slope(s))

    state = jax.lax.fori_loop(0, 25, midpoint, state)
    return state, jnp.std(state[0])


ensemble = jnp.asarray(np.random.default_rng(46).normal(1, 0.01, (3, 200_000)).astype(np.float32))
spread = []
for _ in range(160):
    ensemble, width = integrate(ensemble)
    spread.append(float(width))
print(np.round(spread[::20], 3))
