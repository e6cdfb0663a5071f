# Trains a letter router with mixed precision and gradient accumulation.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(92)

layer = nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
model = nn.Sequential(nn.Embedding(8000, 256), nn.TransformerEncoder(layer, 3), nn.Linear(256, 9)).cuda()
opt = torch.optim.AdamW(model.parameters(), lr=2e-4)
losses = []
for step in range(160):
    tokens = torch.randint(8000, (32, 64 * (1 + step % 3)), device="cuda")
    with torch.autocast("cuda", dtype=torch.bfloat16):
        loss = F.cross_entropy(model(tokens).mean(1), tokens[:, 0] % 9)
    (loss / 4).backward()
    losses.append(loss.item())
    if step % 4 == 3:
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        opt.step()
        opt.zero_grad()
print(sum(losses[-20:]) / 20)
