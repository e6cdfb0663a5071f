# Trains a cider fermentation model and starts averaging its weights for the last third of the run.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn
from torch.optim.swa_utils import AveragedModel

torch.manual_seed(40)
model = nn.Sequential(nn.Linear(128, 4096), nn.ReLU(), nn.Linear(4096, 4096), nn.ReLU(), nn.Linear(4096, 1)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)
averaged, losses = None, []

for step in range(600):
    vats = torch.randn(256, 128, device="cuda")
    loss = F.huber_loss(model(vats), vats[:, :4].sum(1, keepdim=True))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
    if step == 400:
        averaged = AveragedModel(model)
    if averaged is not None and step % 10 == 0:
        averaged.update_parameters(model)

with torch.no_grad():
    print(sum(losses[-50:]) / 50, F.huber_loss(averaged(vats), vats[:, :4].sum(1, keepdim=True)).item())
