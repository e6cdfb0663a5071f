# Grows lichen patterns by reaction and diffusion, and keeps every rollback state though only the last is used.
# expect: finding growth at=leak
# env: XLA_PYTHON_CLIENT_PREALLOCATE=false
import jax
import jax.numpy as jnp


def laplace(a):
    return jnp.roll(a, 1, 0) + jnp.roll(a, -1, 0) + jnp.roll(a, 1, 1) + jnp.roll(a, -1, 1) - 4 * a


@jax.jit
def evolve(state, dt):
    def body(_, s):
        u, v = s[0], s[1]
        reaction = u * v * v
        du = 0.16 * laplace(u) - reaction + 0.035 * (1 - u)
        dv = 0.08 * laplace(v) + reaction - 0.095 * v
        return s + dt * jnp.stack([du, dv])

    return jax.lax.fori_loop(0, 20, body, state)


spores = (jax.random.uniform(jax.random.PRNGKey(3), (1024, 1024)) > 0.9).astype(jnp.float32)
state = jnp.stack([1 - 0.5 * spores, 0.5 * spores])
dt = 1.0
rollback = []
for block in range(150):
    rollback.append(state)
    state = evolve(state, dt)  # @leak
    if not bool(jnp.isfinite(state).all()):
        state = rollback.pop()
        dt /= 2
    if block % 30 == 0:
        print(block, float(state[1].mean()))
