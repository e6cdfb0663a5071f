# Decodes one batch of glider routes waypoint by waypoint with cached attention.
# expect: clean
# ambiguous: the key and value cache grows with the one sequence and every step reads all of it
import torch
from torch import nn

torch.manual_seed(19)
BATCH, WIDTH = 64, 512
project = nn.Linear(WIDTH, 3 * WIDTH).cuda()
norm = nn.LayerNorm(WIDTH).cuda()

with torch.inference_mode():
    state = torch.randn(BATCH, 1, WIDTH, device="cuda")
    keys = values = state[:, :0]
    for waypoint in range(400):
        q, k, v = project(state).chunk(3, dim=-1)
        keys, values = torch.cat([keys, k], 1), torch.cat([values, v], 1)
        weights = torch.softmax(q @ keys.transpose(1, 2) / WIDTH**0.5, dim=-1)
        state = norm(state + weights @ values)
        if waypoint % 100 == 0:
            print(waypoint, state[0, 0, 0].item())
        if waypoint % 50 == 49:
            torch.cuda.empty_cache()
