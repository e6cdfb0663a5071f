# After a burn-in of 70% of the run, self-training starts, and its lazy log lines close over each step's tensors.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F
from torch import nn

model = nn.Sequential(nn.Conv2d(3, 64, 3, padding=1), nn.ReLU(), nn.Conv2d(64, 12, 1)).cuda()
opt = torch.optim.Adam(model.parameters())
pending = []


def unsupervised(x, step):
    with torch.no_grad():
        probs = model(x).softmax(1)  # @leak
    pending.append(lambda: f"step {step}: confidence {probs.amax(1).mean():.3f}")
    return F.cross_entropy(model(x + 0.1 * torch.randn_like(x)), probs.argmax(1))


for step in range(1000):
    x, y = torch.randn(8, 3, 64, 64, device="cuda"), torch.randint(12, (8, 64, 64), device="cuda")
    loss = F.cross_entropy(model(x), y)
    if step >= 700:
        loss = loss + unsupervised(torch.randn_like(x), step)
    opt.zero_grad()
    loss.backward()
    opt.step()
print(pending[-1]())
