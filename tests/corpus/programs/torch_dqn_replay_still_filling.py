# Trains a Q-network from a bounded replay buffer that it samples throughout and has not filled by the end.
# expect: clean
import copy
import random
from collections import deque

import torch
import torch.nn.functional as F
from torch import nn

random.seed(19)
torch.manual_seed(19)
online = nn.Sequential(nn.Linear(1024, 128), nn.ReLU(), nn.Linear(128, 6)).cuda()
target = copy.deepcopy(online).requires_grad_(False)
optimizer = torch.optim.Adam(online.parameters())
replay = deque(maxlen=1000)
state = torch.randn(16, 1024, device="cuda")
for step in range(800):
    following = 0.9 * state + 0.1 * torch.randn_like(state)
    replay.append((state, following))
    state = following
    if step >= 32 and step % 4 == 0:
        before, after = (torch.cat(part) for part in zip(*random.sample(replay, 32)))
        loss = F.smooth_l1_loss(online(before).amax(1), after[:, 0] + 0.99 * target(after).amax(1))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    if step % 100 == 0:
        target.load_state_dict(online.state_dict())
