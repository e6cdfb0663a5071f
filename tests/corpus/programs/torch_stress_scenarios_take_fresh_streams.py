# Solves each power-grid scenario on a new Stream, so cuBLAS gains a workspace for each until PyTorch's 32 come round.
# expect: clean
import torch

torch.manual_seed(127)
sensitivity = torch.randn(1500, 900, device="cuda") / 30
torch.cuda.synchronize()


def overloads(demand):
    with torch.cuda.stream(torch.cuda.Stream()):
        injections = torch.randn(900, 256, device="cuda") * demand
        for _ in range(25):
            flows = sensitivity @ injections
            injections -= 0.05 * (sensitivity.T @ (flows - flows.clamp(-2, 2)))
        return (flows.abs() > 2).sum().item()


print([overloads(0.8 + 0.02 * scenario) for scenario in range(36)])
