# Cross-validates a truffle aroma classifier with a fresh model and optimizer for every fold.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn
from torchmetrics.classification import MulticlassF1Score

torch.manual_seed(37)
readings = torch.randn(16000, 400, device="cuda")
origin = readings[:, :5].argmax(1)
folds = torch.randperm(16000, device="cuda").chunk(8)


def score_fold(k):
    train = torch.cat([rows for i, rows in enumerate(folds) if i != k])
    net = nn.Sequential(nn.Linear(400, 1536), nn.GELU(), nn.Linear(1536, 1536), nn.GELU(), nn.Linear(1536, 5)).cuda()
    optimizer = torch.optim.AdamW(net.parameters(), lr=1e-3)
    for _ in range(3):
        for rows in train.split(500):
            optimizer.zero_grad()
            F.cross_entropy(net(readings[rows]), origin[rows]).backward()
            optimizer.step()
    metric = MulticlassF1Score(num_classes=5).cuda()
    with torch.no_grad():
        metric.update(net(readings[folds[k]]), origin[folds[k]])
    return metric.compute().item()


scores = [score_fold(k) for k in range(8)]
print(f"macro F1 {sum(scores) / len(scores):.3f}")
