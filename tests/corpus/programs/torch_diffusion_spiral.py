# Trains a small diffusion model on a spiral, averages its weights and samples from the average.
# expect: clean
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

torch.manual_seed(29)
T = 100
beta = torch.linspace(1e-3, 0.1, T, device="cuda")
alpha_bar = (1 - beta).cumprod(0)
turn = 9 * torch.rand(20000, device="cuda")
spiral = torch.stack([turn * turn.cos(), turn * turn.sin()], 1) / 5

net = nn.Sequential(nn.Linear(3, 256), nn.SiLU(), nn.Linear(256, 256), nn.SiLU(), nn.Linear(256, 2)).cuda()
ema = AveragedModel(net, multi_avg_fn=get_ema_multi_avg_fn(0.98))
optimizer = torch.optim.Adam(net.parameters(), lr=2e-3)


@torch.no_grad()
def sample(count):
    x = torch.randn(count, 2, device="cuda")
    for t in reversed(range(T)):
        noise = ema(torch.cat([x, x.new_full((count, 1), t / T)], 1))
        x = (x - beta[t] / (1 - alpha_bar[t]).sqrt() * noise) / (1 - beta[t]).sqrt()
        if t:
            x += beta[t].sqrt() * torch.randn_like(x)
    return x.cpu()


for step in range(1, 301):
    clean = spiral[torch.randint(len(spiral), (1024,), device="cuda")]
    t = torch.randint(T, (1024, 1), device="cuda")
    noise = torch.randn_like(clean)
    noisy = alpha_bar[t].sqrt() * clean + (1 - alpha_bar[t]).sqrt() * noise
    loss = (net(torch.cat([noisy, t / T], 1)) - noise).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    ema.update_parameters(net)
    if step % 100 == 0:
        print(step, loss.item(), sample(8000).std().item())
