# Calibrates a night's exposures one by one, then stacks them into a single deep image.
# expect: clean
# ambiguous: the calibrated frames pile up until they are stacked once at the end
# env: CUPY_CACHE_IN_MEMORY=1
import cupy as cp
import numpy as np

SHAPE = (600, 600)
rng = np.random.default_rng(39)
sky = np.zeros(SHAPE, np.float32)
sky[rng.integers(600, size=80), rng.integers(600, size=80)] = 4
dark = cp.asarray(rng.random(SHAPE, dtype=np.float32) * 0.1)
flat = cp.asarray(rng.random(SHAPE, dtype=np.float32) * 0.2 + 0.9)

frames = []
for _ in range(64):
    exposure = cp.asarray(sky + rng.standard_normal(SHAPE, dtype=np.float32))
    frames.append((exposure - dark) / flat)

deep = cp.stack(frames).sum(axis=0).get() / len(frames)
print("stars found:", int((deep > 2).sum()), "noise:", round(float(deep.std()), 3))
