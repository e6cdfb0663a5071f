# Sweeps learning rates for a delay model and keeps every trial's weights in the results.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(81)


def trial(lr):
    model = nn.Sequential(nn.Linear(32, 2048), nn.ReLU(), nn.Linear(2048, 2048), nn.ReLU(), nn.Linear(2048, 1))
    model.cuda()  # @leak
    opt = torch.optim.SGD(model.parameters(), lr=lr)
    for _ in range(30):
        x = torch.randn(128, 32, device="cuda")
        loss = F.mse_loss(model(x), x[:, :1])
        loss.backward()
        opt.step()
        opt.zero_grad()
    return {"lr": lr, "loss": loss.item(), "model": model}


results = [trial(0.001 * k) for k in range(1, 17)]
print("best rate", min(results, key=lambda r: r["loss"])["lr"])
