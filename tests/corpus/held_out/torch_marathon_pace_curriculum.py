# Trains a pace model on progressively longer race segments.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(2)

rnn = nn.GRU(8, 256, batch_first=True).cuda()
head = nn.Linear(256, 1).cuda()
opt = torch.optim.Adam([*rnn.parameters(), *head.parameters()])


def step(length):
    x = torch.randn(128, length, 8, device="cuda")
    loss = F.mse_loss(head(rnn(x)[0]), x[..., :1].cumsum(1) / length)
    opt.zero_grad()
    loss.backward()
    opt.step()
    return loss.item()


for length in range(32, 321, 32):
    losses = [step(length) for _ in range(12)]
    print(length, sum(losses) / len(losses))
