# Filters ultrasonic weld scans, and keeps a filter per request because the cache key holds a measured float.
# expect: finding growth at=leak
import random

import cupy as cp

LINES, SAMPLES = 256, 4096


class Inspector:
    def __init__(self):
        self.freq = cp.linspace(0, 25, SAMPLES // 2 + 1, dtype=cp.float32)
        self.spread = cp.linspace(0.8, 1.6, LINES, dtype=cp.float32)[:, None]
        self.filters = {}

    def bandpass(self, centre_mhz):
        if centre_mhz not in self.filters:
            z = (self.freq - centre_mhz) / self.spread
            self.filters[centre_mhz] = cp.exp(-0.5 * z * z)  # @leak
        return self.filters[centre_mhz]

    def peak_echo(self, scan, centre_mhz):
        spectrum = cp.fft.rfft(scan, axis=1) * self.bandpass(centre_mhz)
        return float(cp.abs(cp.fft.irfft(spectrum, n=SAMPLES, axis=1)).max())


random.seed(4)
cp.random.seed(4)
inspector = Inspector()
rejected = 0
for _ in range(300):
    scan = cp.random.standard_normal((LINES, SAMPLES), dtype=cp.float32)
    measured_centre = random.choice([2.25, 5.0, 10.0]) + random.gauss(0, 0.01)
    rejected += inspector.peak_echo(scan, measured_centre) > 1.7
print("welds rejected:", rejected)
