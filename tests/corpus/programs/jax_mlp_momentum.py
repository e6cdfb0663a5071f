# Trains a two-layer regressor with momentum written by hand over a tree of parameters.
# expect: clean
# env: XLA_CLIENT_MEM_FRACTION=0.04
import jax
import jax.numpy as jnp
import numpy as np

rng = np.random.default_rng(45)
start = {"w1": rng.normal(0, 0.2, (32, 256)), "b1": np.zeros(256), "w2": rng.normal(0, 0.05, 256)}
params = {name: jnp.asarray(value.astype(np.float32)) for name, value in start.items()}
velocity = {name: jnp.asarray(np.zeros(value.shape, np.float32)) for name, value in start.items()}


def loss_fn(params, x, y):
    hidden = jnp.tanh(x @ params["w1"] + params["b1"])
    return jnp.mean((jnp.sum(hidden * params["w2"], axis=1) - y) ** 2)


@jax.jit
def train_step(params, velocity, x, y):
    loss, grads = jax.value_and_grad(loss_fn)(params, x, y)
    velocity = jax.tree.map(lambda v, g: 0.9 * v + g, velocity, grads)
    return jax.tree.map(lambda p, v: p - 0.005 * v, params, velocity), velocity, loss


for epoch in range(10):
    losses = []
    for _ in range(40):
        x = rng.standard_normal((512, 32), dtype=np.float32)
        params, velocity, loss = train_step(params, velocity, x, np.sin(x[:, 0]) + 0.5 * x[:, 1])
        losses.append(loss)
    print(epoch, np.mean(jax.device_get(losses)))
