# Samples images with a guided multistep solver that remembers its last four noise estimates.
# expect: quiet
from collections import deque

import torch
from torch import nn

torch.manual_seed(4)
denoiser = nn.Sequential(nn.Conv2d(4, 64, 3, padding=1), nn.GroupNorm(8, 64), nn.SiLU(), nn.Conv2d(64, 4, 1)).cuda()


@torch.inference_mode()
def sample(count, steps=40):
    latents = torch.randn(count, 4, 64, 64, device="cuda")
    prompt = torch.randn(count, 4, 1, 1, device="cuda")
    recent = deque(maxlen=4)
    for _ in range(steps):
        plain, guided = denoiser(torch.cat([latents, latents + prompt])).chunk(2)
        noise = plain + 5 * (guided - plain)
        recent.append(noise)
        if len(recent) == 4:
            noise = (55 * recent[3] - 59 * recent[2] + 37 * recent[1] - 9 * recent[0]) / 24
        latents = latents - noise / steps
    return latents.cpu()


gallery = [sample(count) for count in (1, 4, 2, 4, 8, 1, 2, 8, 4, 2, 1, 4)]
print(sum(len(images) for images in gallery))
