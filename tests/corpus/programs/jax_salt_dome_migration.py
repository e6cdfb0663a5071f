# Images a salt dome by reverse time migration, storing each shot's forward wavefields until the backward pass.
# expect: clean
# ambiguous: the snapshots grow through a shot's forward pass, but its backward pass needs them all
# env: XLA_PYTHON_CLIENT_PREALLOCATE=false
import jax
import jax.numpy as jnp

N, STEPS = 768, 260
speed = 0.2 + 0.005 * jax.random.uniform(jax.random.PRNGKey(21), (N, N))
speed = speed.at[40:120, 250:520].set(0.4)


@jax.jit
def propagate(before, now, source):
    lap = jnp.roll(now, 1, 0) + jnp.roll(now, -1, 0) + jnp.roll(now, 1, 1) + jnp.roll(now, -1, 1) - 4 * now
    after = (2 * now - before + speed * lap).at[4].add(source)
    return after, after[6]


def migrate(column):
    spike = jax.nn.one_hot(column, N)
    before = now = image = jnp.zeros((N, N))
    snapshots = []
    for t in range(STEPS):
        after, trace = propagate(before, now, spike * ((t - 12) * 2.0 ** (-((t - 12) ** 2) / 16)))
        before, now = now, after
        snapshots.append((now, trace))
    before = now = jnp.zeros((N, N))
    while snapshots:
        forward, trace = snapshots.pop()
        before, now = now, propagate(before, now, trace)[0]
        image = image + forward * now
    return image


section = jnp.zeros((N, N))
for column in (280, 350, 420, 490):
    section = section + migrate(column)
    print(column, float(jnp.abs(section).max()))
