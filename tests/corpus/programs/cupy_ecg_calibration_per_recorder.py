# Screens heart recordings, keeping twelve lead gains for each of the seven recorder models as the clinics adopt them.
# expect: clean
import cupy as cp
import numpy as np

LEADS, MODELS, RECORDINGS = 12, 7, 1400
rng = np.random.default_rng(7)
tape = rng.standard_normal((40000, LEADS), dtype=np.float32)
gains = {}


def steep_samples(recording, model):
    if model not in gains:
        gains[model] = cp.asarray(rng.uniform(0.9, 1.1, LEADS).astype(np.float32))
    millivolts = cp.asarray(recording) * gains[model]
    slope = millivolts[1:] - millivolts[:-1]
    return int(((slope * slope).sum(axis=1) > 60).sum())


total = 0
for number in range(RECORDINGS):
    adopted = 1 + number * MODELS // RECORDINGS
    total += steep_samples(tape[: rng.integers(5000, 40000)], int(rng.integers(adopted)))
print(total, "steep samples")
