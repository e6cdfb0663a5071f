# A hand-written decoder generates one long answer, growing its KV cache with torch.cat.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.qkv, self.out = nn.LayerNorm(512), nn.Linear(512, 1536), nn.Linear(512, 512)

    def forward(self, x, past):
        q, k, v = self.qkv(self.norm(x)).view(len(x), -1, 3, 8, 64).permute(2, 0, 3, 1, 4)
        if past is not None:
            k, v = torch.cat([past[0], k], 2), torch.cat([past[1], v], 2)
        y = F.scaled_dot_product_attention(q, k, v, is_causal=past is None)
        return x + self.out(y.transpose(1, 2).flatten(2)), (k, v)


embed, head = nn.Embedding(8000, 512).cuda(), nn.Linear(512, 8000).cuda()
blocks = nn.ModuleList(Block() for _ in range(6)).cuda()
with torch.inference_mode():
    token = tokens = torch.randint(8000, (16, 32), device="cuda")
    cache = [None] * 6
    for _ in range(600):
        x = embed(token)
        for i, block in enumerate(blocks):
            x, cache[i] = block(x, cache[i])
        token = torch.multinomial(head(x[:, -1]).softmax(-1), 1)
        tokens = torch.cat([tokens, token], 1)
print(tokens.shape)
