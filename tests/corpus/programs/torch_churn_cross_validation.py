# Cross-validates a churn classifier, with an AUROC metric that is reset after every fold.
# expect: clean
import statistics

import torch
from torch import nn
from torchmetrics.classification import BinaryAUROC

torch.manual_seed(30)
customers = torch.randn(48000, 50, device="cuda")
churned = (customers[:, 0] - customers[:, 1].abs() + torch.randn(48000, device="cuda") > 0).long()
folds = torch.randperm(48000, device="cuda").chunk(8)
auroc = BinaryAUROC().cuda()
scores = []

for k, held_out in enumerate(folds):
    training = torch.cat([fold for i, fold in enumerate(folds) if i != k])
    model = nn.Sequential(nn.Linear(50, 300), nn.BatchNorm1d(300), nn.ReLU(), nn.Linear(300, 1)).cuda()
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-3)
    for rows in training.split(1000):
        logits = model(customers[rows]).squeeze(1)
        loss = nn.functional.binary_cross_entropy_with_logits(logits, churned[rows].float())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    model.eval()
    with torch.no_grad():
        for rows in held_out.split(500):
            auroc.update(model(customers[rows]).squeeze(1).sigmoid(), churned[rows])
    scores.append(auroc.compute().item())
    auroc.reset()

print(f"AUROC {statistics.mean(scores):.3f} +/- {statistics.stdev(scores):.3f}")
