# Diffuses soil moisture and keeps every old field though only the last two are compared.
# expect: finding growth at=leak
import torch

torch.manual_seed(32)


def advance(u):
    neighbours = u.roll(1, 0) + u.roll(-1, 0) + u.roll(1, 1) + u.roll(-1, 1)
    return torch.lerp(u, neighbours / 4, 0.8)  # @leak


def solve(size, steps):
    fields = [torch.rand(size, size, device="cuda")]
    for _ in range(steps):
        fields.append(advance(fields[-1]))
        change = (fields[-1] - fields[-2]).abs().max().item()
        if change < 1e-7:
            break
    return fields[-1].mean().item(), change


mean, change = solve(1536, 280)
print("mean", mean, "change", change)
