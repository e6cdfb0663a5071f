# Runs a speech encoder over utterances sorted by length, enlarging its position table when it is too short.
# expect: clean
import random

import torch
from torch import nn


class Encoder(nn.Module):
    def __init__(self, width=192):
        super().__init__()
        self.width = width
        self.project = nn.Linear(80, width)
        self.layer = nn.TransformerEncoderLayer(width, 4, 384, batch_first=True)
        self.letters = nn.Linear(width, 29)
        self.table = None

    def positions(self, length):
        if self.table is None or len(self.table) < length:
            rates = torch.logspace(0, -4, self.width // 2, device="cuda")
            angles = torch.arange(length, device="cuda")[:, None] * rates
            self.table = torch.cat([angles.sin(), angles.cos()], 1)
        return self.table[:length]

    def forward(self, mel):
        return self.letters(self.layer(self.project(mel) + self.positions(mel.shape[1])))


random.seed(31)
torch.manual_seed(31)
encoder = Encoder().cuda().eval()
transcripts = []
with torch.no_grad():
    for frames in sorted(random.randint(80, 900) for _ in range(70)):
        best = encoder(torch.randn(8, frames, 80, device="cuda")).argmax(-1).cpu()
        transcripts += [row.unique_consecutive().tolist() for row in best]
print(len(transcripts), "utterances, longest", max(map(len, transcripts)))
