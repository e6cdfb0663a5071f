# A healthy training run, with JAX's usual reservation.
# env: XLA_CLIENT_MEM_FRACTION=0.1
# expect: quiet
# expect: site block at=step total_count>=300
# says: No leaks found
import flax.linen as nn
import jax
import optax

model = nn.Sequential([nn.Dense(1024), nn.relu, nn.Dense(1024), nn.relu, nn.Dense(10)])
key = jax.random.key(0)
weights = model.init(key, jax.numpy.ones((1, 784)))
optimizer = optax.adamw(1e-3)
state = optimizer.init(weights)


@jax.jit
def step(weights, state, images, labels):
    def loss_of(weights):
        return optax.softmax_cross_entropy_with_integer_labels(model.apply(weights, images), labels).mean()

    loss, gradients = jax.value_and_grad(loss_of)(weights)
    updates, state = optimizer.update(gradients, state, weights)
    return optax.apply_updates(weights, updates), state, loss


losses = []
for _ in range(300):
    key, batch = jax.random.split(key)
    images, labels = jax.random.normal(batch, (256, 784)), jax.random.randint(batch, (256,), 0, 10)
    weights, state, loss = step(weights, state, images, labels)  # @step
    losses.append(float(loss))
