# Forecasts gondola cable strain with an LSTM cell, backpropagating through windows of 120 steps.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(39)
cell = nn.LSTMCell(16, 512).cuda()
head = nn.Linear(512, 16).cuda()
parameters = [*cell.parameters(), *head.parameters()]
optimizer = torch.optim.Adam(parameters, lr=1e-3)
phase = 6.28 * torch.rand(256, 16, device="cuda")
state, loss = None, 0.0

for t in range(1, 1201):
    state = cell(torch.sin(phase + 0.1 * t), state)
    loss = loss + F.mse_loss(head(state[0]), torch.sin(phase + 0.1 * (t + 1)))
    if t % 120 == 0:
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        print(t, loss.item() / 120)
        state, loss = tuple(s.detach() for s in state), 0.0
