# Samples pipit stopover effects with Langevin dynamics and gathers thinned draws for posterior quantiles.
# expect: clean
# ambiguous: the list of draws grows until the end, where the quantiles need all of them.
import torch

torch.manual_seed(47)
design = torch.randn(2000, 600, device="cuda") / 25
counts = design @ torch.randn(600, 1, device="cuda") + torch.randn(2000, 1, device="cuda")


def log_posterior_gradient(theta):
    theta = theta.detach().requires_grad_()
    log_p = -0.5 * ((design @ theta - counts).square().sum() + theta.square().sum())
    return torch.autograd.grad(log_p, theta)[0]


theta = torch.zeros(600, 256, device="cuda")
draws = []
for step in range(1500):
    theta = theta + 0.01 * log_posterior_gradient(theta) + 0.02**0.5 * torch.randn_like(theta)
    if step >= 500 and step % 5 == 0:
        draws.append(theta)

ordered = torch.cat(draws, dim=1).sort(dim=1).values
low, high = (ordered[:, int(q * ordered.shape[1])] for q in (0.05, 0.95))
print("mean width of the 90% intervals", (high - low).mean().item())
