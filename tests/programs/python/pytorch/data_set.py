"""Spends most of its time preparing a data set on the GPU. Then it trains on all of it, or with `unread` on one sample."""

import sys

import torch

samples = []
for _ in range(400):
    sample = torch.randn(1 << 20, device="cuda")  # @sample
    for _ in range(40):
        sample.mul_(0.99)
    samples.append(sample)

weight = torch.zeros(1 << 20, device="cuda")
for _ in range(6):
    for sample in samples:
        weight += samples[0] if sys.argv[1] == "unread" else sample
