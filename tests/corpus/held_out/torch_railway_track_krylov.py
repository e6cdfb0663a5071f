# Finds a rail's stiffest mode by Lanczos.
# expect: clean
# ambiguous: reorthogonalisation needs every basis vector
import torch
import torch.nn.functional as F

torch.manual_seed(69)

size = 1000000
stiffness = 2 + torch.rand(size, device="cuda")


def multiply(v):
    return stiffness * v - v.roll(1) - v.roll(-1)


basis = [F.normalize(torch.randn(size, device="cuda"), dim=0)]
alphas, betas = [], []
for _ in range(90):
    w = multiply(basis[-1])
    alphas.append(w.dot(basis[-1]).item())
    for v in basis:
        w -= w.dot(v) * v
    betas.append(w.norm().item())
    basis.append(w / betas[-1])
matrix = torch.diag(torch.tensor(alphas)) + torch.diag(torch.tensor(betas[:-1]), -1)
print(torch.linalg.eigvalsh(matrix)[-1].item())
