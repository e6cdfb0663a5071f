# A big healthy transformer job logs each step's per-token losses (32 KiB) without moving them off the GPU.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F
from torch import nn


class Logger:
    def __init__(self):
        self.rows = []

    def log(self, **values):
        self.rows.append(values)


model = nn.Sequential(
    nn.Embedding(4000, 768),
    nn.TransformerEncoder(nn.TransformerEncoderLayer(768, 12, 3072, batch_first=True), 4),
    nn.Linear(768, 4000),
).cuda()
opt = torch.optim.AdamW(model.parameters(), 1e-4)
logger = Logger()
for step in range(200):
    ids = torch.randint(4000, (64, 128), device="cuda")
    with torch.autocast("cuda", torch.bfloat16):
        logits = model(ids)
        per_token = F.cross_entropy(logits.flatten(0, 1), ids.flatten(), reduction="none")  # @leak
    per_token.mean().backward()
    opt.step()
    opt.zero_grad()
    logger.log(step=step, token_loss=per_token.detach())
print(logger.rows[-1]["token_loss"].mean().item())
