# Smooths an embedding table by gradient descent; every improvement stays in a dict of checkpoints.
# expect: finding growth at=leak
# env: XLA_CLIENT_MEM_FRACTION=0.04
import jax
import jax.numpy as jnp
import numpy as np

rng = np.random.default_rng(43)
observed = jnp.asarray(rng.standard_normal((8000, 96), dtype=np.float32))


def objective(table, observed):
    return jnp.sum((table - observed) ** 2) + 0.5 * jnp.sum((table[1:] - table[:-1]) ** 2)


@jax.jit
def update(table, observed):
    loss, gradient = jax.value_and_grad(objective)(table, observed)
    return table - 0.004 * gradient, loss


table = jnp.zeros_like(observed)
checkpoints, best_loss, best_step = {}, float("inf"), 0
for step in range(120):
    table, loss = update(table, observed)  # @leak
    if float(loss) < best_loss:
        best_loss, best_step = float(loss), step
        checkpoints[step] = table
print("best step", best_step, "loss", best_loss, "shape", checkpoints[best_step].shape)
