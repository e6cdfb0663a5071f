# Fine-tunes a fish age estimator, unfreezing one more block at each stage so that optimizer state appears in steps.
# expect: clean
import torch
from torch import nn

torch.manual_seed(41)
WIDTH = 2048
blocks = [nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU()) for _ in range(5)]
head = nn.Linear(WIDTH, 1)
model = nn.Sequential(*blocks, head).cuda()
for block in blocks:
    block.requires_grad_(False)
optimizer = torch.optim.Adam(head.parameters(), lr=1e-3)
profiles = torch.randn(8192, WIDTH, device="cuda")
ages = 6 + profiles[:, :16].sum(dim=1, keepdim=True) / 2

for epoch in range(20):
    if epoch in (2, 4, 6, 8, 10):
        block = blocks.pop()
        block.requires_grad_(True)
        optimizer.add_param_group({"params": list(block.parameters()), "lr": 1e-4})
    total = 0.0
    for rows in torch.randperm(len(profiles), device="cuda").split(512):
        loss = nn.functional.smooth_l1_loss(model(profiles[rows]), ages[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        total += loss.item()
    print(f"epoch {epoch}: {total / 16:.4f}")
