# Computes a night of bat-call spectrograms and whitens them by the whole night's median.
# expect: clean
# ambiguous: every spectrogram is gathered because the median needs them all
import cupy as cp

cp.random.seed(7)
taper = cp.hanning(512).astype(cp.float32)
t = cp.arange(512, dtype=cp.float32)


def spectrogram(pitch):
    audio = cp.random.standard_normal((512, 512), dtype=cp.float32)
    audio[::40] += 3 * cp.sin(pitch * t)
    return cp.abs(cp.fft.rfft(audio * taper, axis=1))


clips = [spectrogram(0.5 + 0.004 * minute) for minute in range(200)]
night = cp.concatenate(clips)
floor = cp.sort(night, axis=0)[len(night) // 2]
calls = (night / floor).max(axis=1) > 8
print("frames with calls", int(calls.sum()))
