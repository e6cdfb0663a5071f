# Learns bus dispatch values from a bounded replay buffer.
# expect: clean
from collections import deque

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(50)


q = nn.Sequential(nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 1)).cuda()
opt = torch.optim.Adam(q.parameters())
replay = deque(maxlen=250)
for _ in range(1000):
    state = torch.randn(512, 256, device="cuda")
    replay.append((state, -state[:, :1].abs()))
    x, reward = replay[int(torch.randint(len(replay), ()))]
    loss = F.smooth_l1_loss(q(x), reward)
    opt.zero_grad()
    loss.backward()
    opt.step()
print(loss.item())
