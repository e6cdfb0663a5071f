# Rolls out a calibrated peat smouldering model with autograd still on, keeping one Laplacian for each time step.
# expect: finding growth at=leak
import torch
from torch import nn


class Smoulder(nn.Module):
    def __init__(self):
        super().__init__()
        self.diffusivity = nn.Parameter(torch.tensor(0.05))

    def forward(self, heat):
        neighbours = heat.roll(1, 0) + heat.roll(-1, 0) + heat.roll(1, 1) + heat.roll(-1, 1)
        laplacian = neighbours - 4 * heat  # @leak
        return heat + self.diffusivity * laplacian


torch.manual_seed(13)
model = Smoulder().cuda()
start = torch.rand(512, 512, device="cuda")
observed = 0.4 * start + 0.15 * (start.roll(1, 0) + start.roll(-1, 0) + start.roll(1, 1) + start.roll(-1, 1))
optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
for _ in range(120):
    optimizer.zero_grad()
    (model(start) - observed).square().mean().backward()
    optimizer.step()

heat = start.clone()
for hour in range(700):
    heat = model(heat)
    if hour % 100 == 0:
        print(hour, f"peak {heat.max().item():.4f}")
