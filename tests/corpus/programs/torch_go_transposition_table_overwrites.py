# Keeps board encodings in a table of 256 slots, filled by the opening book, then by search, then by the endgame solver.
# expect: quiet
import random

import torch

random.seed(117)
torch.manual_seed(117)
trunk = torch.randn(17, 128, device="cuda")
table = [None] * 256


def encode(position):
    slot = position % len(table)
    if table[slot] is None or table[slot][0] != position:
        table[slot] = position, (torch.rand(361, 17, device="cuda") @ trunk).relu()
    return table[slot][1]


def from_book(move):
    return encode(random.randrange(600)).mean()


def search(move):
    return encode(move * 1009 + random.randrange(40)).amax()


def solve_endgame(move):
    return encode(move * 7919 + random.randrange(20)).sum()


for move in range(200):
    progress = move / 200
    shares = [(1 - progress) ** 3, 2 * progress * (1 - progress), progress**3]
    values = [evaluate(move) for evaluate in random.choices([from_book, search, solve_endgame], shares, k=20)]
    choice = torch.stack(values).argmax().item()
print(choice)
