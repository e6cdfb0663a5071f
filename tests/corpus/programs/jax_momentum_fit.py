# Fits a two-layer network by gradient descent with momentum, replacing its state at every step.
# env: XLA_PYTHON_CLIENT_ALLOCATOR=platform
# expect: quiet
import jax
import jax.numpy as jnp
import numpy as np


def loss(weights, x):
    return jnp.mean((jnp.tanh(x @ weights[0]) @ weights[1] - x) ** 2)


@jax.jit
def update(weights, velocity, x):
    value, gradients = jax.value_and_grad(loss)(weights, x)
    velocity = [0.9 * v + g for v, g in zip(velocity, gradients)]
    return [w - 0.05 * v for w, v in zip(weights, velocity)], velocity, value


rng = np.random.default_rng(10)
weights = [jax.device_put(0.05 * rng.standard_normal((256, 256), dtype=np.float32)) for _ in range(2)]
velocity = [jax.device_put(np.zeros((256, 256), dtype=np.float32)) for _ in range(2)]
for step in range(250):
    weights, velocity, value = update(weights, velocity, rng.standard_normal((128, 256), dtype=np.float32))
    if step % 50 == 0:
        print(float(value))
