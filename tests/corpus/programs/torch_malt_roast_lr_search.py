# Searches learning rates for a malt colour model and keeps every trial's scheduler, and so its optimizer and weights.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(21)
features = torch.randn(8192, 256, device="cuda")
colour = features[:, :8].tanh().sum(1, keepdim=True)


def run_trial(lr):
    net = nn.Sequential(nn.Linear(256, 2048), nn.SiLU(), nn.Linear(2048, 2048), nn.SiLU(), nn.Linear(2048, 1)).cuda()
    optimizer = torch.optim.AdamW(net.parameters(), lr=lr)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 40)
    for _ in range(40):
        rows = torch.randint(7168, (256,), device="cuda")
        F.mse_loss(net(features[rows]), colour[rows]).backward()
        optimizer.step()  # @leak
        optimizer.zero_grad()
        scheduler.step()
    with torch.no_grad():
        score = F.mse_loss(net(features[7168:]), colour[7168:]).item()
    return {"lr": lr, "score": score, "schedule": scheduler}


trials = [run_trial(lr) for lr in torch.logspace(-5, -2.5, 16).tolist()]
for trial in sorted(trials, key=lambda t: t["score"])[:3]:
    print(f"lr {trial['lr']:.1e} -> {trial['schedule'].get_last_lr()[0]:.1e}: {trial['score']:.4f}")
