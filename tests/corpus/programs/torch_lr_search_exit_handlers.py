# Searches learning rates; each trial registers a bound method with atexit, which keeps its model alive.
# expect: finding growth at=leak
import atexit
import random

import torch
import torch.nn.functional as F
from torch import nn


class Trial:
    def __init__(self, lr):
        self.lr = lr
        self.closed = False
        layers = [nn.Linear(128, 1024), nn.GELU(), nn.Linear(1024, 1024), nn.GELU(), nn.Linear(1024, 10)]
        self.model = nn.Sequential(*layers).cuda()  # @leak
        atexit.register(self.close)

    def fit(self, x, y, steps=15):
        optimizer = torch.optim.SGD(self.model.parameters(), lr=self.lr, momentum=0.9)
        for _ in range(steps):
            loss = F.cross_entropy(self.model(x), y)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        return loss.item()

    def close(self):
        if not self.closed:
            print(f"trial lr={self.lr:.5f} finished")
            self.closed = True


random.seed(2)
torch.manual_seed(2)
inputs = torch.randn(512, 128).cuda()
targets = inputs[:, :10].argmax(1)
scores = {}
for _ in range(24):
    trial = Trial(10 ** random.uniform(-3, -0.7))
    scores[trial.lr] = trial.fit(inputs, targets)
    trial.close()
print("best lr", min(scores, key=scores.get))
