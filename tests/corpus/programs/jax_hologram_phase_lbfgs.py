# Designs a phase hologram with L-BFGS, whose history fills to twelve pairs and then slides.
# expect: clean
# env: XLA_PYTHON_CLIENT_PREALLOCATE=false
import jax
import jax.numpy as jnp

N, MEMORY = 1024, 12
axis = jnp.linspace(-1, 1, N)
target = jnp.exp(-((jnp.hypot(axis[:, None], axis[None, :]) - 0.5) ** 2) / 0.02)
target = target * N / jnp.sqrt(jnp.sum(target**2))


@jax.jit
@jax.value_and_grad
def objective(phase):
    field = jnp.fft.fft2(jnp.exp(1j * phase)) / N
    return jnp.sum((jnp.sqrt(field.real**2 + field.imag**2 + 1e-6) - target) ** 2)


def direction(q, pairs):
    alphas = []
    for s, y, rho in reversed(pairs):
        alphas.append(rho * jnp.sum(s * q))
        q = q - alphas[-1] * y
    for s, y, rho in pairs:
        q = q + (alphas.pop() - rho * jnp.sum(y * q)) * s
    return q


phase = jax.random.uniform(jax.random.PRNGKey(6), (N, N)) * 6.283
loss, grad = objective(phase)
pairs = []
for _ in range(100):
    move = jnp.clip(-0.3 * direction(grad, pairs), -0.5, 0.5)
    phase = phase + move
    loss, new_grad = objective(phase)
    change, grad = new_grad - grad, new_grad
    curvature = float(jnp.sum(move * change))
    if curvature > 1e-8:
        pairs = (pairs + [(move, change, 1 / curvature)])[-MEMORY:]
print("error per pixel:", float(loss) / N**2)
