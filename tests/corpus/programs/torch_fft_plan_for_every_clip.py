# Transforms audio clips at their exact lengths, so that the plan cache gains a plan for each clip.
# expect: finding growth at=leak
import random

import torch

random.seed(32)
torch.manual_seed(32)
peaks = []
for _ in range(80):
    clip = torch.randn(random.randint(100_000, 200_000), device="cuda")
    spectrum = torch.fft.rfft(clip)  # @leak
    peaks.append(spectrum.abs().argmax().item())
print(max(peaks))
