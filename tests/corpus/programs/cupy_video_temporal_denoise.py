# Denoises a video with a running mean over a sliding window of the last twelve frames.
# expect: clean
# env: CUPY_CACHE_IN_MEMORY=1
from collections import deque

import cupy as cp
import numpy as np


class Denoiser:
    def __init__(self, shape, depth=12):
        self.depth = depth
        self.window = deque()
        self.total = cp.zeros(shape, cp.float32)

    def push(self, pixels):
        frame = cp.asarray(pixels).astype(cp.float32)
        self.window.append(frame)
        self.total += frame
        if len(self.window) > self.depth:
            self.total -= self.window.popleft()
        return (self.total / np.float32(len(self.window))).get()


rng = np.random.default_rng(42)
denoiser = Denoiser((480, 640))
for index in range(240):
    smooth = denoiser.push(rng.integers(100, 156, (480, 640), dtype=np.uint8))
    if index % 60 == 0:
        print(f"frame {index}: noise {smooth.std():.2f}")
