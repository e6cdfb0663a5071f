# Images rock round a mine shaft by correlating stored forward wavefields with a backward pass.
# expect: clean
# ambiguous: the forward pass stores every wavefield, which the backward pass consumes
# env: XLA_PYTHON_CLIENT_PREALLOCATE=false
import jax
import jax.numpy as jnp


@jax.jit
def advance(u, old):
    lap = jnp.roll(u, 1, 0) + jnp.roll(u, -1, 0) + jnp.roll(u, 1, 1) + jnp.roll(u, -1, 1) - 4 * u
    return 2 * u - old + 0.2 * lap, u


image = jnp.zeros((1024, 1024))
for shot in range(3):
    u = old = jax.random.normal(jax.random.PRNGKey(shot), image.shape)
    tape = []
    for _ in range(220):
        u, old = advance(u, old)
        tape.append(u)
    u, old = old, u
    while tape:
        u, old = advance(u, old)
        image = image + u * tape.pop()
    print(shot, float(image.mean()))
