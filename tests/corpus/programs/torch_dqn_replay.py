# Deep Q-learning on many toy environments at once, with a bounded replay memory on the GPU.
# expect: clean
# ambiguous: the replay memory is sampled while it still fills
import copy
import random
from collections import deque

import torch
import torch.nn.functional as F
from torch import nn

random.seed(17)
torch.manual_seed(17)
ENVS, OBS, ACTIONS = 256, 128, 4
policy = nn.Sequential(nn.Linear(OBS, 128), nn.ReLU(), nn.Linear(128, ACTIONS)).cuda()
target = copy.deepcopy(policy).requires_grad_(False)
optimizer = torch.optim.RMSprop(policy.parameters(), lr=1e-3)
moves = 0.1 * torch.randn(ACTIONS, OBS, device="cuda")
memory = deque(maxlen=250)
state = torch.randn(ENVS, OBS, device="cuda")

for step in range(400):
    with torch.no_grad():
        if random.random() < max(0.05, 1 - step / 200):
            action = torch.randint(ACTIONS, (ENVS,), device="cuda")
        else:
            action = policy(state).argmax(1)
        following = 0.95 * state + moves[action] + 0.05 * torch.randn_like(state)
        memory.append((state, action, -following.square().mean(1), following))
        state = following
    if len(memory) < 16:
        continue
    s, a, r, s2 = (torch.cat(column) for column in zip(*random.sample(list(memory), 4)))
    loss = F.smooth_l1_loss(policy(s).gather(1, a[:, None]).squeeze(1), r + 0.9 * target(s2).amax(1))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 50 == 0:
        target.load_state_dict(policy.state_dict())
        print(step, loss.item())
