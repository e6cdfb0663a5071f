# Samples a double-well density with many Langevin chains and summarises the thinned draws.
# expect: clean
# ambiguous: the draws pile up until they are gathered once at the end
# env: XLA_CLIENT_MEM_FRACTION=0.04
import jax
import jax.numpy as jnp
import numpy as np


def energy(x):
    return jnp.sum((x**2 - 1) ** 2)


@jax.jit
def move(key, x):
    key, subkey = jax.random.split(key)
    noise = jax.random.normal(subkey, x.shape)
    return key, x - 0.01 * jax.grad(energy)(x) + 0.02**0.5 * noise


key = jax.random.key(47)
chains = jnp.zeros((8192, 16))
draws = []
for step in range(800):
    key, chains = move(key, chains)
    if step >= 200 and step % 10 == 0:
        draws.append(chains)

samples = np.stack(jax.device_get(draws))
print(samples.shape, "mean", samples.mean(), "second moment", np.mean(samples**2))
