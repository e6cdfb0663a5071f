# Estimates the vibration spectrum of an organ pipe wall by Lanczos iteration with full reorthogonalisation.
# expect: clean
# ambiguous: the basis gains a vector per iteration, and every later iteration reads all of them.
import torch

torch.manual_seed(35)
SIDE, STEPS = 1024, 110
stiffness = 1 + torch.rand(SIDE, SIDE, device="cuda")


def operator(vector):
    u = vector.view(SIDE, SIDE)
    return ((4 + stiffness) * u - u.roll(1, 0) - u.roll(-1, 0) - u.roll(1, 1) - u.roll(-1, 1)).flatten()


first = torch.randn(SIDE * SIDE, device="cuda")
basis, alphas, betas = [first / first.norm()], [], []
for _ in range(STEPS):
    w = operator(basis[-1])
    alphas.append(torch.dot(w, basis[-1]).item())
    for q in basis:
        w -= torch.dot(w, q) * q
    betas.append(w.norm().item())
    basis.append(w / betas[-1])

off = torch.tensor(betas[:-1])
tridiagonal = torch.diag(torch.tensor(alphas)) + torch.diag(off, 1) + torch.diag(off, -1)
print("lowest frequencies", torch.linalg.eigvalsh(tridiagonal)[:4].sqrt().tolist())
