# Each epoch's history entry holds a GPU copy of the weights, for early stopping.
# expect: finding growth at=leak
import copy

import torch
from torch import nn


class EarlyStopping:
    def __init__(self):
        self.history = []

    def update(self, score, model):
        self.history.append({"score": score, "state": copy.deepcopy(model.state_dict())})  # @leak

    def best(self):
        return min(self.history, key=lambda h: h["score"])["state"]


model = nn.Sequential(nn.Linear(784, 2048), nn.ReLU(), nn.Linear(2048, 2048), nn.ReLU(), nn.Linear(2048, 784)).cuda()
opt = torch.optim.Adam(model.parameters())
data = torch.rand(12800, 784, device="cuda")
stopper = EarlyStopping()
for epoch in range(12):
    for x in data.split(128):
        loss = (model(x) - x).square().mean()
        opt.zero_grad()
        loss.backward()
        opt.step()
    stopper.update(loss.item(), model)
model.load_state_dict(stopper.best())
