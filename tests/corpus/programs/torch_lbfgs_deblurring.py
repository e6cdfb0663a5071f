# Deblurs an image with L-BFGS, whose history fills to twelve pairs and then turns over.
# expect: quiet
import torch
import torch.nn.functional as F

torch.manual_seed(10)


def blur(image):
    return F.avg_pool2d(image, 5, stride=1, padding=2)


observed = blur(torch.rand(1, 3, 384, 384, device="cuda"))
estimate = torch.zeros_like(observed, requires_grad=True)
optimizer = torch.optim.LBFGS([estimate], history_size=12, max_iter=10, tolerance_grad=0, tolerance_change=0)


def closure():
    optimizer.zero_grad()
    loss = (blur(estimate) - observed).square().sum()
    loss.backward()
    return loss


for _ in range(4):
    print(optimizer.step(closure).item())
