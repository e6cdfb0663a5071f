# Takes a star catalogue once through a deep normalizing flow, then stops because a missing value made the loss NaN.
# expect: quiet
# status: 1
import sys

import torch
from torch import nn


class Coupling(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(8, 256), nn.SiLU(), nn.Linear(256, 16))

    def forward(self, stars):
        fixed, moved = stars.chunk(2, 1)
        scale, shift = (0.1 * self.net(fixed).tanh()).chunk(2, 1)
        return torch.cat([moved * scale.exp() + shift, fixed], 1), scale.sum(1)


torch.manual_seed(123)
flow = nn.ModuleList(Coupling() for _ in range(96)).cuda()
optimizer = torch.optim.Adam(flow.parameters())
catalogue = torch.randn(4096, 16, device="cuda")
catalogue[1234, 7] = float("nan")
for step in range(100):
    latent, volume = catalogue, 0
    for coupling in flow:
        latent, change = coupling(latent)
        volume = volume + change
    loss = (latent.square().sum(1) / 2 - volume).mean()
    if not loss.isfinite():
        sys.exit(f"the loss is not finite at step {step}")
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
