# Cross-validates a barley disease classifier with a fresh model per fold.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(15)

x = torch.randn(40000, 200, device="cuda")
y = x[:, :4].argmax(1)
folds = torch.arange(len(x), device="cuda") % 6


def run_fold(k):
    model = nn.Sequential(nn.Linear(200, 1024), nn.ReLU(), nn.Linear(1024, 4)).cuda()
    opt = torch.optim.Adam(model.parameters())
    train_x, train_y = x[folds != k], y[folds != k]
    for _ in range(50):
        opt.zero_grad()
        F.cross_entropy(model(train_x), train_y).backward()
        opt.step()
    with torch.no_grad():
        return (model(x[folds == k]).argmax(1) == y[folds == k]).float().mean().item()


print([run_fold(k) for k in range(6)])
