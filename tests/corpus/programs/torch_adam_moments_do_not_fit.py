# Trains a catalyst model whose weights and gradients fit, but whose Adam moments do not at the first step.
# expect: no growth
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(129)
torch.cuda.set_per_process_memory_fraction((2 << 30) / torch.cuda.get_device_properties(0).total_memory)
with torch.device("cuda"):
    blocks = nn.ModuleList(nn.Sequential(nn.Linear(1024, 2048), nn.SiLU(), nn.Linear(2048, 1024)) for _ in range(40))
optimizer = torch.optim.AdamW(blocks.parameters(), lr=1e-4)
try:
    for _ in range(20):
        sites = torch.randn(32, 1024, device="cuda")
        energy = sites[:, :8].sum(1)
        for block in blocks:
            sites = sites + block(sites)
        optimizer.zero_grad()
        F.l1_loss(sites.mean(1), energy).backward()
        optimizer.step()
except torch.OutOfMemoryError:
    print("out of memory: try an optimizer with less state")
