# Relaxes the potential in a jet nozzle on successively finer meshes.
# expect: clean
# env: XLA_PYTHON_CLIENT_PREALLOCATE=false
import jax
import jax.numpy as jnp


@jax.jit
def relax(p):
    inner = 0.25 * (p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2])
    new = p.at[1:-1, 1:-1].set(inner).at[:, 0].set(1.0).at[:, -1].set(0.0)
    return new, jnp.abs(new - p).max()


potential = jax.random.uniform(jax.random.PRNGKey(15), (512, 512))
for level in range(5):
    if level:
        potential = jnp.repeat(jnp.repeat(potential, 2, axis=0), 2, axis=1)
    for _ in range(120):
        potential, change = relax(potential)
        if float(change) < 1e-7:
            break
    print(potential.shape, float(change))
