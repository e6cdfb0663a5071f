# Simulates dye diffusion in batches of cloth, and keeps each cloth through a shutdown hook that is never removed.
# expect: finding growth at=leak
# env: XLA_PYTHON_CLIENT_PREALLOCATE=false
import atexit

import jax
import jax.numpy as jnp


@jax.jit
def unevenness(cloth):
    def diffuse(_, c):
        return 0.2 * (c + jnp.roll(c, 1, 0) + jnp.roll(c, -1, 0) + jnp.roll(c, 1, 1) + jnp.roll(c, -1, 1))

    return jax.lax.fori_loop(0, 40, diffuse, cloth).std()


class Bath:
    def __init__(self, seed):
        self.cloth = jax.random.uniform(jax.random.PRNGKey(seed), (1024, 1024))  # @leak
        atexit.register(self.drain)

    def drain(self):
        self.cloth = None


scores = []
for seed in range(120):
    bath = Bath(seed)
    scores.append(float(unevenness(bath.cloth)))
print("worst batch", max(scores))
