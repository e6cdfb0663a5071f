# Tracks an albatross from noisy position fixes with a particle filter, and logs the estimates on the host.
# expect: clean
# env: XLA_PYTHON_CLIENT_PREALLOCATE=false
import jax
import jax.numpy as jnp
import numpy as np

PARTICLES = 1_000_000


@jax.jit
def update(cloud, fix, key):
    move_key, pick_key = jax.random.split(key)
    cloud = cloud + 0.6 * jax.random.normal(move_key, cloud.shape)
    weights = jax.nn.softmax(-0.5 * jnp.sum((cloud - fix) ** 2, axis=1))
    marks = (jnp.arange(PARTICLES) + jax.random.uniform(pick_key)) / PARTICLES
    picked = jnp.minimum(jnp.searchsorted(jnp.cumsum(weights), marks), PARTICLES - 1)
    return cloud[picked], jnp.sum(weights[:, None] * cloud, axis=0)


rng = np.random.default_rng(9)
route = np.cumsum(rng.normal(0, 0.6, (300, 2)), axis=0)
key = jax.random.PRNGKey(9)
cloud = jax.random.normal(key, (PARTICLES, 2))
track = []
for position in route:
    key, sub = jax.random.split(key)
    cloud, estimate = update(cloud, jnp.asarray(position + rng.normal(size=2), dtype=jnp.float32), sub)
    track.append(estimate.tolist())
print("rms error:", np.sqrt(np.mean((np.array(track) - route) ** 2)))
