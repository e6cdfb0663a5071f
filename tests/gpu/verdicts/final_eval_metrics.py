# Training, then one test pass whose exact AUROC and average precision need all predictions. The rise is short and small.
# expect: clean
import torch
import torchmetrics
from torch import nn

model = nn.Sequential(nn.Linear(512, 1024), nn.ReLU(), nn.Linear(1024, 14)).cuda()
opt = torch.optim.Adam(model.parameters())
X, Y = torch.randn(60000, 512), torch.randint(2, (60000, 14))
for epoch in range(5):
    for x, y in zip(X[:40000].split(256), Y[:40000].split(256)):
        loss = nn.functional.binary_cross_entropy_with_logits(model(x.cuda()), y.cuda().float())
        opt.zero_grad()
        loss.backward()
        opt.step()

metrics = torchmetrics.MetricCollection(
    {
        "auroc": torchmetrics.AUROC("multilabel", num_labels=14),
        "ap": torchmetrics.AveragePrecision("multilabel", num_labels=14),
    }
).cuda()
with torch.no_grad():
    for x, y in zip(X[40000:].split(256), Y[40000:].split(256)):
        metrics.update(model(x.cuda()).sigmoid(), y.cuda())
print(metrics.compute())
