# Trains a glaze colour model, and keeps each validation's residual matrix in a log that is read only for its loss.
# expect: finding growth at=leak
# env: XLA_PYTHON_CLIENT_PREALLOCATE=false
import jax
import jax.numpy as jnp

OXIDES, BANDS = 24, 128
keys = jax.random.split(jax.random.PRNGKey(12), 5)
truth = jax.random.normal(keys[0], (OXIDES, BANDS)) / 5
held_out = jax.random.normal(keys[1], (8192, OXIDES))
params = (jax.random.normal(keys[2], (OXIDES, 256)) / 5, jax.random.normal(keys[3], (256, BANDS)) / 16)


def residuals(p, x):
    return jnp.tanh(x @ p[0]) @ p[1] - jnp.tanh(x @ truth)


@jax.jit
def train(p, key):
    x = jax.random.normal(key, (512, OXIDES))
    grads = jax.grad(lambda q: jnp.mean(residuals(q, x) ** 2))(p)
    return jax.tree_util.tree_map(lambda w, g: w - 0.5 * g, p, grads)


@jax.jit
def validate(p, x):
    r = residuals(p, x)
    return {"loss": jnp.mean(r**2), "residuals": r}


log = []
for step in range(1000):
    params = train(params, jax.random.fold_in(keys[4], step))
    if step % 25 == 0:
        metrics = validate(params, held_out)  # @leak
        log.append(metrics)
print("best validation loss:", min(float(m["loss"]) for m in log))
