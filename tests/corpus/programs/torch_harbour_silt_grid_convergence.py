# Checks the grid convergence of a harbour silt diffusion solver on successively finer meshes.
# expect: clean
import math

import torch

torch.manual_seed(45)


def solve(n, steps=150):
    x = torch.arange(n, device="cuda", dtype=torch.float64) * (2 * math.pi / n)
    initial = torch.sin(16 * x)[:, None] * torch.sin(16 * x)[None, :]
    silt = initial.clone()
    for _ in range(steps):
        silt = 0.2 * (silt + silt.roll(1, 0) + silt.roll(-1, 0) + silt.roll(1, 1) + silt.roll(-1, 1))
    elapsed = steps * 0.2 * (2 * math.pi / n) ** 2
    return (silt - initial * math.exp(-2 * 16**2 * elapsed)).abs().max().item()


if __name__ == "__main__":
    for n in (256, 512, 1024, 1536, 2048, 3072, 4096, 6144):
        print(f"{n:5d} cells a side: error {solve(n):.3e}")
