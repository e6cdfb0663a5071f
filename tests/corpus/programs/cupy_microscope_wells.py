# Counts bright pixels in microscope wells; each well subscribes to the settings and so keeps its image alive.
# expect: finding growth at=leak
# env: CUPY_CACHE_IN_MEMORY=1
import cupy as cp
import numpy as np


class Settings:
    def __init__(self, threshold):
        self.threshold = threshold
        self.listeners = []

    def subscribe(self, callback):
        self.listeners.append(callback)


class Well:
    def __init__(self, raw, flat_field, settings):
        self.corrected = cp.asarray(raw) / flat_field  # @leak
        self.set_threshold(settings.threshold)
        settings.subscribe(self.set_threshold)

    def set_threshold(self, value):
        self.threshold = value

    def covered(self):
        return float((self.corrected > self.threshold).get().mean())


rng = np.random.default_rng(36)
settings = Settings(0.9)
flat = cp.asarray(rng.uniform(0.9, 1.1, (768, 768)).astype(np.float32))
for row in "ABCDEFGH":
    coverage = []
    for _ in range(12):
        well = Well(rng.random((768, 768), dtype=np.float32), flat, settings)
        coverage.append(well.covered())
    print(row, f"{np.mean(coverage):.4f}")
