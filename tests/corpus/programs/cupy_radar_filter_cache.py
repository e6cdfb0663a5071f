# Compresses radar pulses; filters are cached under a drifting float frequency, so none is reused or dropped.
# expect: finding growth at=leak
# env: CUPY_CACHE_IN_MEMORY=1
import cupy as cp
import numpy as np

SAMPLES = 1 << 17
time_axis = np.arange(4096) / 4096
filters = {}


def chirp(doppler):
    pulse = np.zeros(SAMPLES, np.complex64)
    pulse[:4096] = np.exp(2j * np.pi * (doppler * time_axis + 400 * time_axis**2))
    return pulse


def matched_filter(doppler):
    if doppler not in filters:
        filters[doppler] = cp.conj(cp.fft.fft(cp.asarray(chirp(doppler))))  # @leak
    return filters[doppler]


def find_range(echo, doppler):
    compressed = cp.fft.ifft(cp.fft.fft(cp.asarray(echo)) * matched_filter(doppler))
    return int(np.abs(compressed.get()).argmax())


rng = np.random.default_rng(35)
for pulse_number in range(120):
    measured = 20 + float(rng.normal(0, 0.01))
    delay = find_range(np.roll(chirp(measured), 30000 + 11 * pulse_number), measured)
    if pulse_number % 30 == 0:
        print(f"pulse {pulse_number}: delay {delay}")
