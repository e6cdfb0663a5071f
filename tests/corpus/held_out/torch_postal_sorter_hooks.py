# Explains postcode predictions and keeps a mask in each hook that it never removes.
# expect: finding growth at=leak
import torch
from torch import nn

torch.manual_seed(60)

model = nn.Sequential(nn.Conv2d(1, 32, 3, padding=1), nn.ReLU(), nn.Flatten(), nn.Linear(32 * 96 * 96, 10)).cuda()


def explain(image):
    mask = torch.rand(1, 32, 96, 96, device="cuda")  # @leak
    seen = {}

    def probe(module, args, output):
        seen["score"] = (output * mask).mean()

    model[1].register_forward_hook(probe)
    with torch.no_grad():
        digit = model(image).argmax().item()
    return digit, seen["score"].item()


for _ in range(120):
    result = explain(torch.rand(1, 1, 96, 96, device="cuda"))
print(result)
