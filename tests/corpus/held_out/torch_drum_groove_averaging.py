# Trains a groove model and, once averaging starts, keeps old weight copies beyond its window.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(56)

model = nn.Sequential(nn.Linear(64, 1024), nn.GELU(), nn.Linear(1024, 1024), nn.GELU(), nn.Linear(1024, 64)).cuda()
opt = torch.optim.Adam(model.parameters())
copies = []
for step in range(900):
    bars = (torch.rand(128, 64, device="cuda") > 0.7).float()
    loss = F.binary_cross_entropy_with_logits(model(bars), bars.roll(4, 1))
    opt.zero_grad()
    loss.backward()
    opt.step()
    if step >= 550 and step % 10 == 0:
        copies.append({k: v.clone() for k, v in model.state_dict().items()})  # @leak
recent = copies[-3:]
model.load_state_dict({k: sum(c[k] for c in recent) / 3 for k in recent[0]})
print("loss", loss.item())
