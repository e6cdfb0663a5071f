# Trains a snowplough routing Q-network from a bounded replay buffer that fills early in the run.
# expect: clean
import copy
import random
from collections import deque

import torch
import torch.nn.functional as F
from torch import nn

random.seed(32)
torch.manual_seed(32)
q_net = nn.Sequential(nn.Linear(1024, 256), nn.ReLU(), nn.Linear(256, 4)).cuda()
target_net = copy.deepcopy(q_net)
optimizer = torch.optim.Adam(q_net.parameters(), lr=3e-4)
replay = deque(maxlen=400)
snow = torch.rand(128, 1024, device="cuda")

for step in range(1200):
    with torch.no_grad():
        action = (q_net(snow) + 0.3 * torch.randn(128, 4, device="cuda")).argmax(1)
    cleared = F.one_hot(action, 4).repeat_interleave(256, dim=1)
    following = snow * (1 - cleared) + 0.05 * torch.rand_like(snow)
    replay.append((snow, action, (snow * cleared).mean(1), following))
    snow = following
    if len(replay) < 50:
        continue
    s, a, r, s2 = (torch.cat(column) for column in zip(*random.sample(replay, 4), strict=True))
    with torch.no_grad():
        target = r + 0.9 * target_net(s2).amax(1)
    loss = F.smooth_l1_loss(q_net(s).gather(1, a[:, None]).squeeze(1), target)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 200 == 0:
        target_net.load_state_dict(q_net.state_dict())
        print(step, loss.item())
