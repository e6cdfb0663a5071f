# Band-passes seismic records of several lengths, reusing one response and one FFT plan for each length.
# expect: clean
# env: CUPY_CACHE_IN_MEMORY=1
from functools import lru_cache

import cupy as cp
import numpy as np


@lru_cache(maxsize=8)
def response(length):
    hertz = np.fft.rfftfreq(length, d=0.01)
    return cp.asarray(np.exp(-(((hertz - 5) / 3) ** 2)).astype(np.float32))


def bandpass(traces):
    length = traces.shape[1]
    spectrum = cp.fft.rfft(cp.asarray(traces), axis=1)
    return cp.fft.irfft(spectrum * response(length), n=length, axis=1).get()


def main():
    rng = np.random.default_rng(40)
    peaks = []
    for _ in range(100):
        length = int(rng.choice([2048, 4096, 8192, 16384, 32768]))
        peaks.append(np.abs(bandpass(rng.standard_normal((24, length), dtype=np.float32))).max())
    print(f"{len(peaks)} events, strongest {max(peaks):.2f}")


if __name__ == "__main__":
    main()
