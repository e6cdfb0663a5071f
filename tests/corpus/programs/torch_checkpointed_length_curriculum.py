# Trains a transformer with activation checkpointing on sequences that lengthen in four stages.
# expect: quiet
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

torch.manual_seed(8)
blocks = nn.ModuleList(nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True) for _ in range(3)).cuda()
optimizer = torch.optim.AdamW(blocks.parameters(), lr=1e-4)
for length in (64, 128, 256, 512):
    for _ in range(12):
        clean = torch.randn(16, length, 256, device="cuda")
        hidden = clean + 0.1 * torch.randn_like(clean)
        for block in blocks:
            hidden = checkpoint(block, hidden, use_reentrant=False)
        loss = (hidden - clean).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    print(length, loss.item())
