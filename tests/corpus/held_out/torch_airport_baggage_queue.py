# Scans baggage from a queue that builds at rush hour and then drains.
# expect: clean
from collections import deque

import torch
from torch import nn

torch.manual_seed(14)


scanner = nn.Sequential(nn.Conv2d(2, 16, 5, stride=2), nn.ReLU(), nn.AdaptiveMaxPool2d(1)).cuda().eval()
queue = deque()
flagged = 0
for tick in range(600):
    arrivals = 4 if 150 <= tick < 230 else 1
    for _ in range(arrivals):
        queue.append(torch.rand(1, 2, 512, 512, device="cuda"))
    for _ in range(min(2, len(queue))):
        with torch.inference_mode():
            flagged += int(scanner(queue.popleft()).max().item() > 1)
print("flagged", flagged)
print("waiting", len(queue))
