# Five-fold cross-validation over three widths; only the best weights are kept, on the CPU.
# expect: quiet
import torch
from torch import nn

X, y = torch.randn(20000, 256, device="cuda"), torch.randint(5, (20000,), device="cuda")
folds = torch.randperm(20000, device="cuda").chunk(5)


def fit(width, k):
    train = torch.cat([f for i, f in enumerate(folds) if i != k])
    model = nn.Sequential(
        nn.Linear(256, width), nn.BatchNorm1d(width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 5)
    ).cuda()
    opt = torch.optim.AdamW(model.parameters())
    sched = torch.optim.lr_scheduler.StepLR(opt, 1, 0.5)
    for epoch in range(2):
        for idx in train.split(512):
            loss = nn.functional.cross_entropy(model(X[idx]), y[idx])
            opt.zero_grad()
            loss.backward()
            opt.step()
        sched.step()
    with torch.no_grad():
        return model, (model.eval()(X[folds[k]]).argmax(1) == y[folds[k]]).float().mean().item()


best, weights = 0, None
for width in (512, 1024, 2048):
    for k in range(5):
        model, score = fit(width, k)
        if score > best:
            best, weights = score, {n: t.cpu() for n, t in model.state_dict().items()}
print(best)
