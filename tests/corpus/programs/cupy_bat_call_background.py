# Detects bat calls against a background taken from a bounded window of recent spectrograms.
# expect: clean
from collections import deque

import cupy as cp

FRAMES, FFT = 2048, 1024
cp.random.seed(31)
window = cp.hanning(FFT).astype(cp.float32)
t = cp.arange(FFT, dtype=cp.float32) / FFT
chirp = cp.sin(2 * cp.pi * (300 * t - 80 * t * t))


def record(second):
    audio = cp.random.standard_normal((FRAMES, FFT), dtype=cp.float32)
    if second % 17 == 0:
        audio[500:520] += 3 * chirp
    return audio


recent = deque(maxlen=60)
total = cp.zeros((FRAMES, FFT // 2 + 1), dtype=cp.float32)
calls = 0
for second in range(400):
    power = cp.abs(cp.fft.rfft(record(second) * window, axis=1)) ** 2
    if len(recent) == recent.maxlen:
        calls += int((power > 40 * total / len(recent)).any())
        total -= recent[0]
    recent.append(power)
    total += power
print("seconds with calls:", calls)
