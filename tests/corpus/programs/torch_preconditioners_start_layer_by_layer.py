# Trains a jet tagger with an optimizer that starts each layer's Kronecker factors at a different step, to spread cost.
# expect: quiet
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(120)
WIDTH = 512
layers = nn.ModuleList(nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(8)).cuda()
identity = torch.eye(WIDTH, device="cuda")
factors, inverses = {}, {}


@torch.no_grad()
def update(number, weight, step):
    direction = weight.grad
    age = step - 10 * (number + 1)
    if age == 0:
        factors[number] = identity.clone(), identity.clone()
    if age >= 0:
        left, right = factors[number]
        left.addmm_(direction, direction.T)
        right.addmm_(direction.T, direction)
        if age % 40 == 0:
            inverses[number] = torch.linalg.inv(left), torch.linalg.inv(right)
        direction = inverses[number][0] @ direction @ inverses[number][1]
    weight.sub_(direction, alpha=0.02)
    weight.grad = None


for step in range(130):
    hidden = torch.randn(256, WIDTH, device="cuda")
    flavour = hidden[:, :5].argmax(1)
    for layer in layers:
        hidden = hidden + layer(hidden).tanh()
    loss = F.cross_entropy(hidden[:, -5:], flavour)
    loss.backward()
    for number, layer in enumerate(layers):
        update(number, layer.weight, step)
print(loss.item())
