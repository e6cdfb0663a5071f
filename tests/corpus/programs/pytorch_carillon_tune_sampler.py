# Samples one batch of carillon tunes from a small attention model with a key and value cache.
# expect: clean
# ambiguous: the cache grows with every note, but the sequence being generated needs it
import torch
from torch import nn

BELLS, DIM, HEADS, LAYERS, BATCH = 49, 512, 8, 4, 32
torch.manual_seed(7)
embed = nn.Embedding(BELLS, DIM).cuda()
projections = nn.ModuleList(nn.Linear(DIM, 3 * DIM) for _ in range(LAYERS)).cuda()
head = nn.Linear(DIM, BELLS).cuda()


@torch.inference_mode()
def compose(length):
    note = torch.zeros(BATCH, 1, dtype=torch.long, device="cuda")
    keys = [torch.empty(BATCH, HEADS, 0, DIM // HEADS, device="cuda") for _ in range(LAYERS)]
    values = [k.clone() for k in keys]
    tune = []
    for _ in range(length):
        x = embed(note)
        for i, project in enumerate(projections):
            q, k, v = project(x).view(BATCH, HEADS, 1, -1).chunk(3, dim=-1)
            keys[i] = torch.cat([keys[i], k], dim=2)
            values[i] = torch.cat([values[i], v], dim=2)
            weights = (q @ keys[i].transpose(2, 3) / 8).softmax(dim=-1)
            x = x + (weights @ values[i]).reshape(BATCH, 1, DIM)
        note = torch.multinomial(head(x[:, 0]).softmax(dim=-1), 1)
        tune.append(note[:, 0].tolist())
    return tune


print([notes[0] for notes in compose(320)][:24])
