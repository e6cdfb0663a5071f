# Trains a docking policy and keeps old rollout observations because only the rewards are cleared.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(91)

policy = nn.Sequential(nn.Linear(128, 64), nn.Tanh(), nn.Linear(64, 3)).cuda()
opt = torch.optim.Adam(policy.parameters())
states, actions, rewards = [], [], []
for _episode in range(50):
    for _ in range(16):
        state = torch.randn(256, 128, device="cuda")  # @leak
        with torch.no_grad():
            action = torch.multinomial(policy(state).softmax(1), 1)[:, 0]
        states.append(state)
        actions.append(action)
        rewards.append((action == state[:, :3].argmax(1)).float())
    nll = F.cross_entropy(policy(torch.cat(states[-16:])), torch.cat(actions), reduction="none")
    loss = (nll * (torch.cat(rewards) - 0.33)).mean()
    opt.zero_grad()
    loss.backward()
    opt.step()
    actions.clear()
    rewards.clear()
print(loss.item())
