# Solves a Poisson problem with a physics-informed network, first with Adam and then with L-BFGS.
# expect: clean
import torch
from torch import nn

torch.manual_seed(25)
net = nn.Sequential(nn.Linear(1, 128), nn.Tanh(), nn.Linear(128, 128), nn.Tanh(), nn.Linear(128, 1)).cuda()
grid = torch.linspace(0, 1, 2000, device="cuda")[:, None]


def solution(x):
    return x * (1 - x) * net(x)


def residual():
    x = grid.clone().requires_grad_()
    (du,) = torch.autograd.grad(solution(x).sum(), x, create_graph=True)
    (ddu,) = torch.autograd.grad(du.sum(), x, create_graph=True)
    return (ddu + torch.pi**2 * torch.sin(torch.pi * x)).square().mean()


adam = torch.optim.Adam(net.parameters(), lr=1e-3)
for _ in range(100):
    adam.zero_grad()
    residual().backward()
    adam.step()

lbfgs = torch.optim.LBFGS(net.parameters(), max_iter=10, history_size=10, line_search_fn="strong_wolfe")


def closure():
    lbfgs.zero_grad()
    loss = residual()
    loss.backward()
    return loss


for outer in range(8):
    print(outer, lbfgs.step(closure).item())
with torch.no_grad():
    print("largest error", (solution(grid) - torch.sin(torch.pi * grid)).abs().max().item())
