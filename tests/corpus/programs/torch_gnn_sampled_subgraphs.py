# Trains a message-passing network on subgraphs whose sizes have a long tail.
# expect: quiet
import random

import torch
import torch.nn.functional as F
from torch import nn

random.seed(6)
torch.manual_seed(6)
layers = nn.ModuleList([nn.Linear(96, 96), nn.Linear(96, 96), nn.Linear(96, 7)]).cuda()
optimizer = torch.optim.Adam(layers.parameters())


def classify(features, source, target):
    for layer in layers[:-1]:
        messages = layer(features)[source]
        features = (features + torch.zeros_like(features).index_add_(0, target, messages) / 8).relu()
    return layers[-1](features)


for _ in range(200):
    nodes = min(60000, int(1500 * random.paretovariate(1.3)))
    source, target = torch.randint(nodes, (2, nodes * 8), device="cuda")
    logits = classify(torch.randn(nodes, 96, device="cuda"), source, target)
    loss = F.cross_entropy(logits, torch.randint(7, (nodes,), device="cuda"))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(loss.item())
