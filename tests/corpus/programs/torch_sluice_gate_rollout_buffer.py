# Trains a sluice gate policy on-policy and keeps all old observations because the buffer's reset misses one list.
# expect: finding growth at=leak
import torch
from torch import nn

ENVS, HORIZON = 256, 16


class Rollout:
    def __init__(self):
        self.observations, self.actions, self.rewards = [], [], []

    def reset(self):
        self.actions.clear()
        self.rewards.clear()


torch.manual_seed(19)
policy = nn.Sequential(nn.Linear(64, 128), nn.Tanh(), nn.Linear(128, 3)).cuda()
optimizer = torch.optim.Adam(policy.parameters(), lr=1e-3)
levels = torch.randn(ENVS, 64, device="cuda")
rollout = Rollout()
for update in range(70):
    for _ in range(HORIZON):
        with torch.no_grad():
            action = torch.distributions.Categorical(logits=policy(levels)).sample()
        rollout.observations.append(levels)
        rollout.actions.append(action)
        inflow = 0.1 * torch.randn_like(levels) + 0.1 * (action[:, None] - 1)
        levels = 0.95 * levels + inflow  # @leak
        rollout.rewards.append(-levels.mean(1).abs())
    rewards = torch.stack(rollout.rewards)
    dist = torch.distributions.Categorical(logits=policy(torch.stack(rollout.observations[-HORIZON:])))
    loss = -(dist.log_prob(torch.stack(rollout.actions)) * (rewards - rewards.mean())).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    rollout.reset()
    if update % 10 == 0:
        print(update, rewards.mean().item())
