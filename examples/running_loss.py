"""A PyTorch evaluation whose running total keeps every batch's autograd graph, and so its activations.

culeak run -- python examples/running_loss.py [--fixed]
"""

import sys

import torch  # type: ignore[import-not-found]

FIXED = "--fixed" in sys.argv


def evaluate(batches: int) -> float:
    encoder = torch.nn.Conv2d(3, 32, 3).cuda()
    head = torch.nn.Linear(32, 10).cuda()
    labels = torch.randint(10, (16,), device="cuda")
    total = torch.zeros((), device="cuda")
    for _ in range(batches):
        images = torch.rand(16, 3, 66, 66, device="cuda")
        features = encoder(images).tanh()
        loss = torch.nn.functional.cross_entropy(head(features.mean((2, 3))), labels)
        total += loss.detach() if FIXED else loss
    return float(total.item()) / batches


print(f"mean loss {evaluate(400):.2f}")
