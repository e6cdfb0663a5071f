# Smooths reservoir readings with a running state that keeps every step's autograd graph.
# expect: finding growth at=leak
import torch
from torch import nn

torch.manual_seed(3)

encoder = nn.Linear(16, 512).cuda()


class Monitor:
    def __init__(self):
        self.state = torch.zeros(512, device="cuda")

    def update(self, readings):
        encoded = torch.tanh(encoder(readings))  # @leak
        self.state = 0.95 * self.state + 0.05 * encoded.mean(0)
        return self.state.norm().item()


monitor = Monitor()
for minute in range(700):
    level = monitor.update(torch.randn(128, 16, device="cuda"))
    if minute % 100 == 0:
        print(minute, level)
