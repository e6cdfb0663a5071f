# Trains a head on herbarium sheets, caching the frozen backbone's features in the first epoch for later epochs.
# expect: clean
import torch
import torch.nn.functional as F
import torchvision
from torch import nn

torch.manual_seed(43)
backbone = nn.Sequential(*list(torchvision.models.resnet18().children())[:-2]).cuda().eval()
head = nn.Sequential(nn.Conv2d(512, 128, 1), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(128, 50))
head.cuda()
optimizer = torch.optim.Adam(head.parameters(), lr=1e-3)
families = torch.randint(50, (80, 48), device="cuda")
cache = {}


def features(index):
    if index not in cache:
        with torch.no_grad():
            cache[index] = backbone(torch.rand(48, 3, 224, 224, device="cuda"))
    return cache[index]


for epoch in range(6):
    for index in torch.randperm(80).tolist():
        loss = F.cross_entropy(head(features(index)), families[index])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(epoch, f"{loss.item():.3f}")
