# Restarts Adam at each epoch and keeps the schedulers for a plot, and with them every old optimizer's moments.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(106)
policies = torch.randn(8192, 200, device="cuda")
claims = torch.poisson(policies[:, :1].sigmoid())
model = nn.Sequential(nn.Linear(200, 1024), nn.ReLU(), nn.Linear(1024, 1024), nn.ReLU(), nn.Linear(1024, 1)).cuda()
schedules = []
for epoch in range(24):
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3 * 0.9**epoch)
    schedules.append(torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 16))  # @kept
    for features, counts in zip(policies.split(512), claims.split(512)):
        loss = F.poisson_nll_loss(model(features), counts)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()  # @leak
        schedules[-1].step()
print(loss.item(), [round(schedule.base_lrs[0], 6) for schedule in schedules])
# with holders: finding growth at=leak kept=kept
