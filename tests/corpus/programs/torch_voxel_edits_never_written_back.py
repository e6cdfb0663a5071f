# Keeps 96 chunks of terrain, but the one in fifty that was edited goes to a write-back list that nothing drains.
# expect: finding growth at=leak
import random

import torch

random.seed(104)
torch.manual_seed(104)
height = torch.linspace(1, -1, 40, device="cuda").view(40, 1, 1)
resident, edited, write_back = {}, set(), []


def chunk_at(position):
    if position not in resident:
        noise = torch.randn(40, 40, 40, device="cuda")
        resident[position] = torch.add(height, noise, alpha=0.1)  # @leak
        if len(resident) > 96:
            oldest = next(iter(resident))
            evicted = resident.pop(oldest)
            if oldest in edited:
                edited.remove(oldest)
                write_back.append((oldest, evicted))  # @kept
    return resident[position]


solid = torch.zeros((), device="cuda", dtype=torch.int64)
for player in range(3500):
    solid += (chunk_at(player) > 0).sum()
    if random.random() < 0.02:
        chunk_at(player)[10:20, 10:20, 10:20] = -1
        edited.add(player)
print(solid.item())
# with holders: finding growth at=leak kept=kept
