# Puts a satellite's frames back in order, until the 16-bit counter wraps near the end and no frame is ever next again.
# expect: finding growth at=leak
import torch

torch.manual_seed(101)
flat_field = torch.rand(256, 256, device="cuda") + 0.5
exposure = torch.zeros(256, 256, device="cuda")
first = 65536 - 5760
expected, waiting = first, {}
for sent in range(6000):
    counter = (first + (sent ^ 1)) % 65536  # The two downlinks deliver each pair in reverse.
    raw = torch.rand(256, 256, device="cuda")
    waiting[counter] = raw / flat_field  # @leak
    while expected in waiting:
        exposure += waiting.pop(expected)
        expected += 1
print(exposure.mean().item())
# with holders: finding growth at=leak kept=leak
