# Takes the spectra of clips of many lengths, leaving CuPy's plan cache at its default bound of 16 plans.
# env: CUPY_CACHE_IN_MEMORY=1
# expect: quiet
import cupy as cp
import numpy as np

rng = np.random.default_rng(4)
audio = cp.asarray(rng.standard_normal((64, 32768)).astype(np.complex64))
spectrum = cp.empty_like(audio)
for _ in range(300):
    frames = int(rng.integers(24, 65))
    spectrum[:frames] = cp.fft.fft(audio[:frames], axis=1)
    spectrum[0, :64].get()
