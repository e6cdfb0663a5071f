# Tracks regional power demand with an ensemble filter.
# expect: clean
# env: XLA_PYTHON_CLIENT_PREALLOCATE=false
import jax
import jax.numpy as jnp


@jax.jit
def assimilate(members, key, observed):
    members = 0.98 * members + 0.1 * jax.random.normal(key, members.shape)
    variance = members.var(axis=0)
    return members + variance / (variance + 0.2) * (observed - members)


key = jax.random.PRNGKey(12)
members = jnp.zeros((2048, 8192), dtype=jnp.float32)
phase = jnp.linspace(0, 3, 8192)
errors = []
for hour in range(500):
    key, sub = jax.random.split(key)
    observed = jnp.sin(phase + hour / 24)
    members = assimilate(members, sub, observed)
    errors.append(float(jnp.abs(members.mean(axis=0) - observed).mean()))
print("mean error", sum(errors) / len(errors))
