# Refocuses drifting holograms and keeps a propagation kernel for each measured distance in a cache that never hits.
# expect: finding growth at=leak
import functools
import math
import random

import torch

SIZE, PITCH, WAVELENGTH = 1024, 3.45e-6, 532e-9
random.seed(8)
torch.manual_seed(8)
freq = torch.fft.fftfreq(SIZE, PITCH, device="cuda")
radius2 = freq[:, None] ** 2 + freq[None, :] ** 2


@functools.cache
def fresnel_kernel(distance):
    phase = -math.pi * WAVELENGTH * distance * radius2
    return torch.polar(torch.ones_like(phase), phase)  # @leak


def refocus(hologram, distance):
    return torch.fft.ifft2(torch.fft.fft2(hologram) * fresnel_kernel(distance)).abs()


distance = 0.012
for frame in range(220):
    distance += random.gauss(0, 2e-5)
    image = refocus(torch.rand(SIZE, SIZE, device="cuda"), distance)
    if frame % 40 == 0:
        print(frame, f"contrast {(image.std() / image.mean()).item():.4f}")
