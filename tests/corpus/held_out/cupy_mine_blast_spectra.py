# Finds the dominant frequency of blast recordings, and keeps each whole spectrum through a slice of its low band.
# expect: finding growth at=leak
import cupy as cp

cp.random.seed(1)
CHANNELS, SAMPLES = 32, 32768
t = cp.arange(SAMPLES, dtype=cp.float32) / 4096


def record(frequency):
    noise = cp.random.standard_normal((CHANNELS, SAMPLES), dtype=cp.float32)
    return cp.exp(-t) * cp.sin(2 * cp.pi * frequency * t) + 0.05 * noise


low_bands = []
for blast in range(240):
    spectrum = cp.fft.rfft(record(8 + blast % 15), axis=1)
    amplitude = cp.abs(spectrum)  # @leak
    low_bands.append(amplitude[0, :256])

peaks = [int(band.argmax()) / 8 for band in low_bands]
print("mean dominant frequency", sum(peaks) / len(peaks))
