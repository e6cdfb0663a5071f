# Grid search over width and weight decay that keeps only the best weights seen so far.
# expect: clean
import copy
import itertools

import torch
import torch.nn.functional as F
from torch import nn


def build(width):
    return nn.Sequential(nn.Linear(30, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 2))


def run_trial(width, decay, x, y):
    model = build(width).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3, weight_decay=decay)
    for _ in range(25):
        optimizer.zero_grad()
        F.cross_entropy(model(x[:3000]), y[:3000]).backward()
        optimizer.step()
    with torch.no_grad():
        return model, F.cross_entropy(model(x[3000:]), y[3000:]).item()


torch.manual_seed(19)
x = torch.randn(4000, 30).cuda()
y = (x[:, 0] * x[:, 1] > 0).long()
best = {"loss": float("inf")}
for width, decay in itertools.product([64, 128, 256, 512, 768, 1024], [0.0, 0.01, 0.1]):
    model, loss = run_trial(width, decay, x, y)
    if loss < best["loss"]:
        best = {"loss": loss, "width": width, "weights": copy.deepcopy(model.state_dict())}
    print(f"width {width} decay {decay}: {loss:.4f}")

final = build(best["width"]).cuda()
final.load_state_dict(best["weights"])
print("chosen width", best["width"])
