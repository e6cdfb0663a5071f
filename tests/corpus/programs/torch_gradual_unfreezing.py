# Transfer learning that unfreezes one more block every epoch and adds it to the optimizer.
# expect: clean
import torch
from torch import nn

torch.manual_seed(28)
blocks = [nn.Sequential(nn.Linear(768, 768), nn.LayerNorm(768), nn.GELU()) for _ in range(6)]
head = nn.Linear(768, 12)
model = nn.Sequential(*blocks, head).cuda()
for block in blocks:
    block.requires_grad_(False)

x = torch.randn(4096, 768, device="cuda")
y = x[:, :12].argmax(1)
optimizer = torch.optim.AdamW(head.parameters(), lr=1e-3)

for epoch in range(10):
    if 1 <= epoch <= len(blocks):
        block = blocks[-epoch].requires_grad_(True)
        optimizer.add_param_group({"params": list(block.parameters()), "lr": 1e-3 / 1.5**epoch})
    for xb, yb in zip(x.split(256), y.split(256)):
        loss = nn.functional.cross_entropy(model(xb), yb)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"epoch {epoch}: {len(optimizer.param_groups)} groups, loss {loss.item():.3f}")
