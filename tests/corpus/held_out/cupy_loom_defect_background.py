# Spots weaving defects against the mean of a sliding window of camera frames.
# expect: clean
from collections import deque

import cupy as cp

cp.random.seed(5)
SHAPE = (1024, 2048)
window = deque()
running = cp.zeros(SHAPE, dtype=cp.float32)
weave = cp.sin(cp.arange(SHAPE[1], dtype=cp.float32) * 0.7)
defects = 0

for index in range(500):
    frame = weave + 0.05 * cp.random.standard_normal(SHAPE, dtype=cp.float32)
    if index % 37 == 36:
        frame[:, index] += 2
    if window:
        defects += int(cp.abs(frame - running / len(window)).max() > 1)
    window.append(frame)
    running += frame
    if len(window) > 90:
        running -= window.popleft()
print("frames with defects", defects)
