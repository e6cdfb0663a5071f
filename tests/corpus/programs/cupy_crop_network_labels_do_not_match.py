# Keeps 40 layers' activations for the first backward pass of a crop-yield network, then fails on mismatched labels.
# status: 1
# expect: quiet
import cupy as cp
import numpy as np

FIELDS, WIDTH, DEPTH = 8192, 512, 40
rng = np.random.default_rng(40)
weights = [cp.asarray(rng.standard_normal((WIDTH, WIDTH), dtype=np.float32) * 0.01) for _ in range(DEPTH)]
features = cp.asarray(rng.standard_normal((FIELDS, WIDTH), dtype=np.float32))
yields = cp.asarray(rng.random(FIELDS - 1, dtype=np.float32))  # The first row was taken for a header.


def train_step(x, labels):
    tape = []
    for weight in weights:
        branch = cp.tanh(x @ weight)
        tape.append((x, branch))
        x = x + branch
    error = x[:, 0] - labels
    gradient = cp.zeros_like(x)
    gradient[:, 0] = error / FIELDS
    for weight in reversed(weights):
        x, branch = tape.pop()
        inner = gradient * (1 - branch * branch)
        gradient += inner @ weight.T
        weight -= 0.001 * (x.T @ inner)
    return float((error * error).mean())


for epoch in range(20):
    print(epoch, train_step(features, yields))
