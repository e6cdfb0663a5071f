# Trains optical flow through 48 refinements of full-size frames, and runs out of memory within the first pass.
# expect: no growth
import torch
import torch.nn.functional as F
from torch import nn


class Refiner(nn.Module):
    def __init__(self):
        super().__init__()
        self.encode = nn.Conv2d(6, 32, 3, padding=1)
        self.gates = nn.Conv2d(34, 64, 3, padding=1)
        self.head = nn.Conv2d(32, 2, 3, padding=1)

    def forward(self, pair):
        hidden = self.encode(pair).tanh()
        flow = torch.zeros_like(pair[:, :2])
        for _ in range(48):
            update, proposal = self.gates(torch.cat([hidden, flow], 1)).chunk(2, 1)
            hidden = torch.lerp(hidden, proposal.tanh(), update.sigmoid())
            flow = flow + self.head(hidden)
        return flow


torch.manual_seed(130)
torch.cuda.set_per_process_memory_fraction((3 << 30) / torch.cuda.get_device_properties(0).total_memory)
model = Refiner().cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=4e-4)
try:
    for _ in range(10):
        pair = torch.rand(1, 6, 384, 512, device="cuda")
        loss = F.l1_loss(model(pair), pair[:, :2] - pair[:, 3:5])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
except torch.OutOfMemoryError:
    print("out of memory: crop the frames or refine less")
