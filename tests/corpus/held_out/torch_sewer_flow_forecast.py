# Trains a streaming sewer flow forecaster with truncated backpropagation.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(10)

lstm = nn.LSTM(10, 256, num_layers=2).cuda()
head = nn.Linear(256, 10).cuda()
opt = torch.optim.RMSprop([*lstm.parameters(), *head.parameters()], lr=1e-3)
state = None
for step in range(300):
    flow = torch.randn(49, 64, 10, device="cuda").cumsum(0) / 7
    out, state = lstm(flow[:-1], state)
    loss = F.mse_loss(head(out), flow[1:])
    opt.zero_grad()
    loss.backward()
    opt.step()
    state = tuple(s.detach() for s in state)
    if step % 50 == 0:
        print(step, loss.item())
