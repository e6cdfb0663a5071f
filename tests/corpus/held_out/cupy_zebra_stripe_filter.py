# Filters camera-trap frames for stripes, and keeps a filter per frame in a cache keyed by a settings object's identity.
# expect: finding growth at=leak
import functools

import cupy as cp

cp.random.seed(2)
N = 512


class Settings:
    def __init__(self, frequency, width):
        self.frequency = frequency
        self.width = width


@functools.cache
def band_pass(settings):
    f = cp.fft.fftfreq(N).astype(cp.float32)
    radius = cp.hypot(f[:, None], f[None, :])
    return cp.exp(-(((radius - settings.frequency) / settings.width) ** 2))  # @leak


energy = 0.0
for _ in range(400):
    frame = cp.random.rand(N, N, dtype=cp.float32)
    stripes = cp.fft.ifft2(cp.fft.fft2(frame) * band_pass(Settings(0.1, 0.02)))
    energy += float(cp.abs(stripes).mean())
print("stripe energy", energy)
