# Samples penguin colony growth rates with Metropolis chains, moving the draws to the host in blocks.
# expect: clean
# env: XLA_PYTHON_CLIENT_PREALLOCATE=false
import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def step(rates, key):
    key, a, b = jax.random.split(key, 3)
    proposal = rates + 0.3 * jax.random.normal(a, rates.shape)
    ratio = 2 * ((rates - 1) ** 2 - (proposal - 1) ** 2)
    return jnp.where(jnp.log(jax.random.uniform(b, rates.shape)) < ratio, proposal, rates), key


rates, key = jnp.zeros((1024, 256), dtype=jnp.float32), jax.random.PRNGKey(14)
pending, means = [], []
for _ in range(640):
    rates, key = step(rates, key)
    pending.append(rates)
    if len(pending) == 80:
        means.append(np.mean(jax.device_get(pending)))
        pending.clear()
print("posterior mean", np.mean(means[2:]))
