# Decodes sentences by beam search with attention over the states so far, which it drops after each sentence.
# expect: quiet
import random

import torch
from torch import nn

random.seed(11)
torch.manual_seed(11)
BEAMS, WORDS = 6, 3000
embed, cell, head = nn.Embedding(WORDS, 512).cuda(), nn.GRUCell(512, 512).cuda(), nn.Linear(512, WORDS).cuda()


@torch.no_grad()
def decode(length):
    tokens = torch.randint(WORDS, (BEAMS, 1), device="cuda")
    states = torch.randn(BEAMS, 1, 512, device="cuda")
    scores = torch.zeros(BEAMS, device="cuda")
    for _ in range(length):
        state = cell(embed(tokens[:, -1]), states[:, -1])
        context = ((states @ state[:, :, None]).softmax(1) * states).sum(1)
        scores, best = (scores[:, None] + head(state + context).log_softmax(1)).flatten().topk(BEAMS)
        parent = best // WORDS
        tokens = torch.cat([tokens[parent], (best % WORDS)[:, None]], 1)
        states = torch.cat([states, state[:, None]], 1)[parent]
    return tokens[0].tolist()


translations = [decode(random.randint(10, 50)) for _ in range(20)]
print(sum(map(len, translations)))
