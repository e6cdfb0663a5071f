# Trains with warm restarts, saves the model at the end of each cycle and averages their predictions.
# expect: clean
# ambiguous: the snapshots pile up during training and are used once at the end
import copy

import torch
from torch import nn

torch.manual_seed(33)
x = torch.rand(6000, 8, device="cuda")
y = torch.sin(6 * x[:, :1]) + x[:, 1:2] * x[:, 2:3]
model = nn.Sequential(nn.Linear(8, 900), nn.ReLU(), nn.Linear(900, 900), nn.ReLU(), nn.Linear(900, 1)).cuda()
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
schedule = torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(optimizer, T_0=25)

snapshots = []
for cycle in range(12):
    for _ in range(25):
        rows = torch.randint(5000, (256,), device="cuda")
        nn.functional.mse_loss(model(x[rows]), y[rows]).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    snapshots.append(copy.deepcopy(model).eval())

with torch.no_grad():
    votes = torch.stack([member(x[5000:]) for member in snapshots])
print("error", (votes.mean(0) - y[5000:]).abs().mean().item(), "spread", votes.std(0).mean().item())
