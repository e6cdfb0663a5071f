# Normalizes assay plates, and keeps one number for each of nine instruments from the first plate that it sends.
# expect: clean
import random

import torch

random.seed(124)
torch.manual_seed(124)
baselines, hits = {}, 0
for plate in range(1800):
    instrument = random.randint(0, plate // 200)
    wells = torch.rand(1536, 64, device="cuda") + 0.01 * instrument
    if instrument not in baselines:
        baselines[instrument] = wells[:32].mean()
    hits += ((wells.mean(1) - baselines[instrument]) > 0.1).sum().item()
print(hits, "hits")
