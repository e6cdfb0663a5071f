# Hundreds of first launches use up the time for measuring. Then igamma's reserves about 1 GiB for its local arrays.
# expect: finding hidden_cost at=igamma bytes>=500000000
# expect: device unexplained_bytes<=200000000
import torch

ELEMENTWISE = ["abs", "neg", "exp", "log", "sqrt", "sin", "cos", "tanh", "erf", "sigmoid", "floor", "ceil", "round"]
NAMES = [*ELEMENTWISE, "sum", "prod", "cumsum", "sort", "argmax", "std", "flip"]
for dtype in (torch.float16, torch.bfloat16, torch.float32, torch.float64):
    for length in (7, 4096, 100_000):
        x = torch.rand(length, 2, device="cuda", dtype=dtype)
        for name in NAMES:
            method = getattr(x, name)
            method(0) if name in ("cumsum", "flip") else method()
x = torch.rand(64, device="cuda")
torch.igamma(x, x).sum().item()  # @igamma
