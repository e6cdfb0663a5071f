# Subtracts from each video frame the mean of a sliding window of the last 90 frames.
# env: CUPY_CACHE_IN_MEMORY=1
# expect: quiet
from collections import deque

import cupy as cp
import numpy as np

rng = np.random.default_rng(3)
window = deque()
total = cp.zeros((480, 640), dtype=cp.float32)
for number in range(900):
    frame = cp.asarray(rng.random(total.shape, dtype=np.float32))
    window.append(frame)
    total += frame
    if len(window) > 90:
        total -= window.popleft()
    foreground = frame - total / len(window)
    if number % 100 == 0:
        print(float(foreground[240, 320]))
