"""A healthy run. It prints PyTorch's own figures as JSON, and ends at once so that they stay true."""

import json
import os

import torch
from torch import nn

model = nn.Sequential(nn.Linear(1024, 4096), nn.LayerNorm(4096), nn.GELU(), nn.Linear(4096, 1024)).cuda()
optimizer = torch.optim.AdamW(model.parameters())
side = torch.cuda.Stream()
for step in range(100):
    with torch.cuda.stream(side):
        batch = torch.empty(64 + step % 7, 1024, pin_memory=True).cuda(non_blocking=True)
    torch.cuda.current_stream().wait_stream(side)
    batch.record_stream(torch.cuda.current_stream())
    loss = nn.functional.mse_loss(model(batch), batch)
    optimizer.zero_grad(set_to_none=True)
    loss.backward()
    optimizer.step()
    loss.item()
    if step == 50:
        torch.cuda.empty_cache()

print(json.dumps(torch.cuda.memory_stats()), flush=True)
os._exit(0)
