# Refocuses holograms with a propagator cached by the stage's measured distance, which is never the same twice.
# expect: finding growth at=leak
import functools
import math
import random

import torch

random.seed(110)
torch.manual_seed(110)
frequency = torch.fft.fftfreq(384, 2.2, device="cuda")
axial = (1 / 0.532**2 - frequency[:, None] ** 2 - frequency**2).sqrt()
unit = torch.ones_like(axial)


@functools.cache  # @kept
def propagator(distance):
    return torch.polar(unit, 2 * math.pi * distance * axial)  # @leak


for _ in range(200):
    spectrum = torch.fft.fft2(torch.rand(384, 384, device="cuda"))
    stage = random.gauss(800, 5)
    fields = [torch.fft.ifft2(spectrum * propagator(stage + offset)) for offset in (-10, 0, 10)]
    sharpness = max(torch.view_as_real(field).var().item() for field in fields)
print(sharpness)
# with holders: finding growth at=leak kept=kept
