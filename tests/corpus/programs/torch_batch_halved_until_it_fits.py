# Halves the batch after each caught out-of-memory error, then trains at the size that fits.
# expect: quiet
import torch
from torch import nn

torch.manual_seed(15)
torch.cuda.set_per_process_memory_fraction((2 << 30) / torch.cuda.get_device_properties(0).total_memory)
model = nn.Sequential(*(nn.Sequential(nn.Linear(256, 256), nn.GELU()) for _ in range(24))).cuda()
optimizer = torch.optim.Adam(model.parameters())


def train_step(rows):
    optimizer.zero_grad()
    model(torch.randn(rows, 256, device="cuda")).square().mean().backward()
    optimizer.step()


rows, steps = 200_000, 0
while steps < 20:
    try:
        train_step(rows)
        steps += 1
    except torch.OutOfMemoryError:
        rows //= 2
print(rows)
