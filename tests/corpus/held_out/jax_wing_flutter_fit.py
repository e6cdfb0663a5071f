# Fits a linear flutter model, and keeps the full residual of every step in a log that only needs the loss.
# expect: finding growth at=leak
# env: XLA_PYTHON_CLIENT_PREALLOCATE=false
import jax
import jax.numpy as jnp

k1, k2 = jax.random.split(jax.random.PRNGKey(10))
x = jax.random.normal(k1, (8192, 128))
y = x @ jax.random.normal(k2, (128, 96))


@jax.jit
def update(w, x, y):
    residual = x @ w - y
    return w - 0.05 * x.T @ residual / len(x), {"loss": jnp.mean(residual**2), "residual": residual}


w = jnp.zeros((128, 96))
log = []
for step in range(300):
    w, metrics = update(w, x, y)  # @leak
    log.append(metrics)
    if step % 50 == 0:
        print(step, float(metrics["loss"]))
print("best loss", min(float(m["loss"]) for m in log))
