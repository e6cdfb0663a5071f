# Our live bytes are XLA's own, as arrays are made, computed, donated and dropped.
# env: XLA_CLIENT_MEM_FRACTION=0.05
# expect: clean
import jax
import jax.numpy as jnp
import numpy
import watched


def compare(moment, *arrays):
    jax.block_until_ready(arrays)
    sites = watched.live_sites("xla")
    on_device = sum(site["live_bytes"] for site in sites if site["noun"] == "array")
    watched.agree(moment, on_device, jax.devices()[0].memory_stats()["bytes_in_use"])


table = jnp.ones((1000, 1001))
compare("made", table)
copies = [jax.device_put(numpy.ones(1000 * size, "float32")) for size in range(1, 9)]
compare("copied", copies)
product = jax.jit(lambda x: jnp.tanh(x @ x.T))(table)
compare("computed", product)
table = jax.jit(lambda x: x + 1, donate_argnums=0)(table)
compare("donated", table)
del copies, product
compare("dropped", table)
