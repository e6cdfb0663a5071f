# Scores batches of payments; the audit log meant for metadata keeps each batch's device array too.
# expect: finding growth at=leak
# env: XLA_CLIENT_MEM_FRACTION=0.04
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np


@dataclass
class Request:
    number: int
    payments: jax.Array
    flagged: int = 0


@jax.jit
def count_suspicious(weights, payments):
    risk = jax.nn.sigmoid(jnp.sum(jnp.tanh(payments) * weights, axis=1))
    return jnp.sum(risk > 0.95)


def main():
    rng = np.random.default_rng(44)
    weights = jnp.asarray(rng.normal(0, 0.2, 128).astype(np.float32))
    audit_log = []
    for number in range(120):
        incoming = rng.standard_normal((2048, 128), dtype=np.float32)
        payments = jax.device_put(incoming)  # @leak
        request = Request(number, payments)
        request.flagged = int(count_suspicious(weights, request.payments))
        audit_log.append(request)
    print(len(audit_log), "requests,", sum(entry.flagged for entry in audit_log), "payments flagged")


if __name__ == "__main__":
    main()
