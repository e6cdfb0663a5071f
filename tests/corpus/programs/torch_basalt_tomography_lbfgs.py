# Deblurs a basalt core scan with L-BFGS, whose curvature history fills up to a fixed length.
# expect: clean
import torch
import torch.nn.functional as F

torch.manual_seed(41)


def blur(image):
    return F.avg_pool2d(image, 7, stride=1, padding=3)


truth = (torch.rand(1, 1, 1024, 1024, device="cuda") > 0.7).float()
scan = blur(truth) + 0.002 * torch.randn_like(truth)
estimate = torch.zeros_like(truth, requires_grad=True)
optimizer = torch.optim.LBFGS([estimate], history_size=40, max_iter=4, line_search_fn="strong_wolfe")


def closure():
    optimizer.zero_grad()
    loss = (blur(estimate) - scan).square().sum() + 1e-5 * estimate.square().sum()
    loss.backward()
    return loss


for step in range(40):
    misfit = optimizer.step(closure)
    if step % 5 == 0:
        print(step, f"{misfit.item():.3f}")
