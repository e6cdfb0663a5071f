# Trains a tackle detector and keeps all predictions in a metric whose result is never read or reset.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F
from torch import nn
from torchmetrics import CatMetric

torch.manual_seed(51)


model = nn.Conv2d(3, 1, 5, padding=2).cuda()
opt = torch.optim.Adam(model.parameters())
confidence = CatMetric().cuda()
for epoch in range(10):
    for _ in range(40):
        frames = torch.rand(8, 3, 96, 96, device="cuda")
        logits = model(frames)
        loss = F.binary_cross_entropy_with_logits(logits, (frames[:, :1] > 0.5).float())
        opt.zero_grad()
        loss.backward()
        opt.step()
        confidence.update(logits.detach().sigmoid().flatten())  # @leak
    print(epoch, loss.item())
