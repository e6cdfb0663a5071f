# Trains a Wasserstein GAN with a gradient penalty on a ring of Gaussians.
# expect: clean
import torch
from torch import nn

torch.manual_seed(22)
N = 1024


def mlp(inputs, outputs):
    layers = [nn.Linear(inputs, 256), nn.LeakyReLU(0.2), nn.Linear(256, 256), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers, nn.Linear(256, outputs)).cuda()


def real_batch():
    angle = torch.randint(8, (N,), device="cuda") * torch.pi / 4
    return torch.stack([angle.cos(), angle.sin()], 1) + 0.03 * torch.randn(N, 2, device="cuda")


def penalty(critic, real, fake):
    mixed = torch.lerp(real, fake, torch.rand(N, 1, device="cuda")).requires_grad_()
    (slope,) = torch.autograd.grad(critic(mixed).sum(), mixed, create_graph=True)
    return (slope.norm(dim=1) - 1).square().mean()


generator, critic = mlp(16, 2), mlp(2, 1)
g_opt = torch.optim.Adam(generator.parameters(), 2e-4, betas=(0.5, 0.9))
c_opt = torch.optim.Adam(critic.parameters(), 2e-4, betas=(0.5, 0.9))
curve = []
for step in range(200):
    real = real_batch()
    fake = generator(torch.randn(N, 16, device="cuda")).detach()
    c_loss = critic(fake).mean() - critic(real).mean() + 10 * penalty(critic, real, fake)
    c_opt.zero_grad()
    c_loss.backward()
    c_opt.step()
    curve.append(c_loss.item())
    if step % 5 == 4:
        g_opt.zero_grad()
        (-critic(generator(torch.randn(N, 16, device="cuda"))).mean()).backward()
        g_opt.step()
print(f"critic loss {curve[0]:.3f} -> {curve[-1]:.3f}")
