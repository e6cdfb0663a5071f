"""Trains a small model, and prints its own figures as JSON."""

import json
import sys

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

mode = sys.argv[1]


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = nn.Linear(512, 512)
        self.mlp = nn.Sequential(nn.Linear(512, 2048), nn.GELU(), nn.Linear(2048, 512, device="cuda"))
        self.scale = nn.Parameter(torch.ones(512, 512, device="cuda"), requires_grad=False)  # @frozen

    def forward(self, values):
        values = self.mix(values)  # @mix
        return self.mlp(values) @ self.scale


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(Block() for _ in range(4))

    def forward(self, values):
        for layer in self.layers:
            values = checkpoint(layer, values, use_reentrant=False) if mode == "checkpointed" else layer(values)
        return values


def size(tensors):
    return sum(tensor.numel() * tensor.element_size() for tensor in tensors)


def finish_gradient():
    """As FSDP does for the last of its blocks."""
    weight = model.layers[0].mlp[0].weight
    weight.grad = weight.grad / 2


model, kept = Model().cuda(), []
trained = [weight for weight in model.parameters() if weight.requires_grad]
optimizer = torch.optim.AdamW(trained)
for step in range(36 if mode == "keeps" else 4):
    loss = model(torch.randn(8192 if mode == "fails" and step == 3 else 8, 512, device="cuda")).mean()
    if mode == "callback":
        loss.register_hook(lambda _: torch.autograd.Variable._execution_engine.queue_callback(finish_gradient))
    loss.backward()  # @backward
    optimizer.step()
    kept += [model.layers[0].mix.weight.grad] if mode == "keeps" else []
    if step == 2:
        state = size(tensor for state in optimizer.state.values() for tensor in state.values())
        print(json.dumps({"weights": size(model.parameters()), "gradients": size(trained), "optimizer": state}))
    optimizer.zero_grad()
