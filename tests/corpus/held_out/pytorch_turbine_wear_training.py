# Trains a turbine wear model, and keeps the graph of every validation batch in a list of losses.
# expect: finding growth at=leak
import torch
from torch import nn

torch.manual_seed(16)
first, head = nn.Linear(32, 1024).cuda(), nn.Linear(1024, 1).cuda()
optimizer = torch.optim.Adam([*first.parameters(), *head.parameters()], lr=1e-3)


def loss_on(size):
    x = torch.randn(size, 32, device="cuda")
    hidden = torch.relu(first(x))  # @leak
    return nn.functional.mse_loss(head(hidden), x[:, :4].abs().sum(1, keepdim=True))


validation = []
for step in range(900):
    optimizer.zero_grad()
    loss_on(512).backward()
    optimizer.step()
    if step % 20 == 19:
        validation.append(loss_on(8192))
print("best validation loss", min(v.item() for v in validation))
