# Trains a large mixture of experts whose router appends its gates to a list, of which only the last is read.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F
from torch import nn


class Mixture(nn.Module):
    def __init__(self, width, count):
        super().__init__()
        self.router = nn.Linear(width, count)
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)) for _ in range(count)
        )
        self.gates = []

    def forward(self, tokens):
        gates = self.router(tokens).softmax(-1)  # @leak
        self.gates.append(gates.detach())  # @kept
        return sum(gates[:, n, None] * expert(tokens) for n, expert in enumerate(self.experts))


torch.manual_seed(105)
torch.set_float32_matmul_precision("high")
with torch.device("cuda"):
    model = Mixture(1024, 4)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
for step in range(150):
    tokens = torch.randn(2048, 1024, device="cuda")
    loss = F.mse_loss(model(tokens), tokens.roll(1, 1))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 30 == 0:
        print(step, loss.item(), model.gates[-1].mean(0).tolist())
# with holders: finding growth at=leak kept=kept
