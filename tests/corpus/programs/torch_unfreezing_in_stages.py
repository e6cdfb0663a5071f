# Fine-tunes ten blocks, unfreezing one more each epoch, so that Adam's state arrives in stages.
# expect: quiet
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(9)
blocks = [nn.Sequential(nn.Linear(1024, 1024), nn.LayerNorm(1024), nn.GELU()) for _ in range(10)]
model = nn.Sequential(*blocks).cuda().requires_grad_(False)
head = nn.Linear(1024, 20).cuda()
optimizer = torch.optim.AdamW(head.parameters(), lr=1e-3)
for epoch in range(12):
    if 1 <= epoch <= len(blocks):
        block = blocks[-epoch].requires_grad_(True)
        optimizer.add_param_group({"params": list(block.parameters()), "lr": 1e-4 * 0.8**epoch})
    for _ in range(15):
        features = torch.randn(128, 1024, device="cuda")
        loss = F.cross_entropy(head(model(features)), features[:, :20].argmax(1))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(epoch, loss.item())
