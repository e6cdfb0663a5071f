# Fills a replay ring from demonstrations, exploration and the policy, whose share rises throughout.
# expect: quiet
import random
from collections import deque

import torch
from torch import nn

random.seed(5)
torch.manual_seed(5)
policy = nn.Linear(512, 512).cuda()
optimizer = torch.optim.SGD(policy.parameters(), lr=1e-3)
demonstration = torch.randn(64, 512, device="cuda")
replay = deque(maxlen=400)


def demonstrate():
    return demonstration.roll(random.randrange(64), 0)


def explore():
    return torch.randn(64, 512, device="cuda")


@torch.no_grad()
def exploit():
    return policy(random.choice(replay)).tanh()


for step in range(2400):
    progress = step / 2400
    if step < 50 or random.random() < 0.3 * (1 - progress):
        replay.append(demonstrate())
    elif random.random() > progress:
        replay.append(explore())
    else:
        replay.append(exploit())
    if step > 50 and step % 8 == 0:
        batch = torch.cat(random.sample(replay, 8))
        optimizer.zero_grad()
        (policy(batch) - batch).square().mean().backward()
        optimizer.step()
