# Fits a point cloud to a sphere; resampling swaps the parameter, and Adam keeps the state of every old one.
# expect: finding growth at=leak
import torch
from torch import nn

torch.manual_seed(14)
COUNT = 150_000
points = nn.Parameter(torch.randn(COUNT, 3, device="cuda"))
optimizer = torch.optim.Adam([points], lr=0.02)


def surface_error(p):
    return (p.norm(dim=1) - 1).square()


@torch.no_grad()
def resample(p):
    good = surface_error(p).argsort()[: COUNT // 2]
    kept = p[good]
    return nn.Parameter(torch.cat([kept, kept + 0.05 * torch.randn_like(kept)]))


for iteration in range(1, 301):
    loss = surface_error(points).mean()
    loss.backward()
    optimizer.step()  # @leak
    optimizer.zero_grad()
    if iteration % 10 == 0:
        points = resample(points)
        optimizer.param_groups[0]["params"] = [points]
    if iteration % 50 == 0:
        print(f"{iteration}: {loss.item():.6f}")
