# Trains a stroke classifier and keeps validation graphs in the loss history.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(51)

model = nn.Sequential(nn.Linear(60, 2048), nn.ReLU(), nn.Linear(2048, 6)).cuda()
opt = torch.optim.AdamW(model.parameters())
val = torch.randn(4096, 60, device="cuda")
labels = val[:, :6].argmax(1)
history = []
for _epoch in range(24):
    for _ in range(25):
        x = torch.randn(256, 60, device="cuda")
        opt.zero_grad()
        F.cross_entropy(model(x), x[:, :6].argmax(1)).backward()
        opt.step()
    logits = model(val)  # @leak
    history.append(F.cross_entropy(logits, labels))
print("best", min(history).item())
