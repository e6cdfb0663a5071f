# Trains a shot model and retains only its three best checkpoints.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(50)

model = nn.Sequential(nn.Linear(24, 2048), nn.ReLU(), nn.Linear(2048, 2048), nn.ReLU(), nn.Linear(2048, 1)).cuda()
opt = torch.optim.AdamW(model.parameters(), lr=1e-4)
best = []
for _epoch in range(20):
    for _ in range(25):
        shots = torch.randn(256, 24, device="cuda")
        loss = F.binary_cross_entropy_with_logits(model(shots), (shots[:, :1] > 1).float())
        opt.zero_grad()
        loss.backward()
        opt.step()
    best.append((loss.item(), {k: v.clone() for k, v in model.state_dict().items()}))
    best = sorted(best, key=lambda entry: entry[0])[:3]
model.load_state_dict(best[0][1])
print(best[0][0])
