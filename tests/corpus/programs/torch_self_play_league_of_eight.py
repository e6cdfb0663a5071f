# Trains a bidding policy against a league of its last eight snapshots, retiring the oldest as each new one joins.
# expect: quiet
import copy
import random
from collections import deque

import torch
from torch import nn

random.seed(119)
torch.manual_seed(119)
policy = nn.Sequential(nn.Linear(64, 1024), nn.ReLU(), nn.Linear(1024, 1024), nn.ReLU(), nn.Linear(1024, 1)).cuda()
optimizer = torch.optim.RMSprop(policy.parameters(), lr=1e-4)
league = deque(maxlen=8)
for season in range(14):
    league.append(copy.deepcopy(policy).requires_grad_(False))
    for _ in range(20):
        signals = torch.rand(2, 256, 64, device="cuda")
        bid, rival = policy(signals[0]), random.choice(league)(signals[1])
        profit = ((signals[0, :, :1] - bid) * (10 * (bid - rival)).sigmoid()).mean()
        (-profit).backward()
        optimizer.step()
        optimizer.zero_grad()
print(profit.item())
