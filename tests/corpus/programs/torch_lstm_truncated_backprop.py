# Trains an LSTM language model on windows of varying length, detaching the state between them.
# expect: quiet
import random

import torch
import torch.nn.functional as F
from torch import nn

random.seed(1)
torch.manual_seed(1)
embed, lstm, head = nn.Embedding(4000, 128), nn.LSTM(128, 256, 2), nn.Linear(256, 4000)
model = nn.ModuleList([embed, lstm, head]).cuda()
optimizer = torch.optim.Adam(model.parameters())
text = torch.randint(4000, (600, 32), device="cuda")
for epoch in range(4):
    state, start = None, 0
    while start < len(text) - 32:
        length = random.randint(12, 30)
        output, state = lstm(embed(text[start : start + length]), state)
        state = tuple(part.detach() for part in state)
        loss = F.cross_entropy(head(output).flatten(0, 1), text[start + 1 : start + length + 1].flatten())
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.25)
        optimizer.step()
        start += length
    print(epoch, loss.item())
