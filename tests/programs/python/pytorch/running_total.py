"""A total keeps the graph of each step. With `unreadable`, saved tensors have no `data`, as before PyTorch 2.8."""

import sys

import torch

saved_tensor = torch._C._autograd.SavedTensor
if sys.argv[1] == "unreadable" and hasattr(saved_tensor, "data"):
    del saved_tensor.data

weight, total = torch.ones(1 << 20, device="cuda", requires_grad=True), 0
for _ in range(100):
    loss = (weight * 2).sin().sum()  # @saved
    total += loss
