# Trains on vineyard photos that are cached on the GPU during the first epoch.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(53)

cache = {}


def load(i):
    if i not in cache:
        cache[i] = torch.rand(16, 3, 128, 128).cuda()
    return cache[i]


model = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), nn.ReLU(), nn.Conv2d(16, 3, 3, padding=1)).cuda()
opt = torch.optim.Adam(model.parameters())
for epoch in range(6):
    for i in torch.randperm(80).tolist():
        photos = load(i)
        loss = F.l1_loss(model(photos + 0.1 * torch.randn_like(photos)), photos)
        opt.zero_grad()
        loss.backward()
        opt.step()
    print(epoch, loss.item())
