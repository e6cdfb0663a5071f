# A loop keeps one tensor in each of 100 steps and replaces another. Then the program spends 4 s on the CPU, as when it saves.
# expect: finding growth at=kept live_count=100
import time

import torch

x = torch.ones(1 << 18, device="cuda")
kept = []
for step in range(100):
    passing = x + 1
    kept.append(x * 2)  # @kept
time.sleep(4)
