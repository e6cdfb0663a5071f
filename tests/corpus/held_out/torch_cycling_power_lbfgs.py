# Fits a cycling power model with L-BFGS and a bounded history.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(20)

rides = torch.randn(8192, 12, device="cuda")
power = rides[:, :1] ** 3 + rides[:, 1:2].sin()
model = nn.Sequential(nn.Linear(12, 768), nn.Tanh(), nn.Linear(768, 768), nn.Tanh(), nn.Linear(768, 1)).cuda()
opt = torch.optim.LBFGS(model.parameters(), history_size=40, max_iter=5, line_search_fn="strong_wolfe")


def closure():
    opt.zero_grad()
    loss = F.mse_loss(model(rides), power)
    loss.backward()
    return loss


for step in range(30):
    loss = opt.step(closure)
    print(step, loss.item())
