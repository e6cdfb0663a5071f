# Trains a wheat yield model and keeps every batch's hidden features for a plot of the last one.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(69)

body = nn.Sequential(nn.Linear(48, 512), nn.ReLU(), nn.Linear(512, 512)).cuda()
head = nn.Linear(512, 1).cuda()
opt = torch.optim.Adam([*body.parameters(), *head.parameters()], lr=1e-3)
snapshots = []
for step in range(500):
    x = torch.randn(512, 48, device="cuda")
    hidden = body(x)  # @leak
    loss = F.mse_loss(head(hidden), x[:, :4].sum(1, keepdim=True))
    opt.zero_grad()
    loss.backward()
    opt.step()
    snapshots.append(hidden.detach())
    if step % 100 == 0:
        print(step, loss.item())
print(snapshots[-1].std(0).cpu()[:8])
