# Trains a small GAN on lace patterns and moves a preview to the host every hundred steps.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(44)
generator = nn.Sequential(
    nn.ConvTranspose2d(64, 128, 8), nn.BatchNorm2d(128), nn.ReLU(), nn.ConvTranspose2d(128, 1, 4, 4), nn.Tanh()
).cuda()
critic = nn.Sequential(nn.Conv2d(1, 64, 4, 2, 1), nn.LeakyReLU(0.2), nn.Flatten(), nn.Linear(64 * 16 * 16, 1)).cuda()
opt_g = torch.optim.Adam(generator.parameters(), lr=2e-4, betas=(0.5, 0.999))
opt_c = torch.optim.Adam(critic.parameters(), lr=2e-4, betas=(0.5, 0.999))
previews = []

for step in range(500):
    real = torch.randn(256, 1, 8, 8, device="cuda").sign().repeat(1, 1, 4, 4)
    fake = generator(torch.randn(256, 64, 1, 1, device="cuda"))
    loss_c = F.softplus(-critic(real)).mean() + F.softplus(critic(fake.detach())).mean()
    opt_c.zero_grad()
    loss_c.backward()
    opt_c.step()
    loss_g = F.softplus(-critic(fake)).mean()
    opt_g.zero_grad()
    loss_g.backward()
    opt_g.step()
    if step % 100 == 0:
        previews.append(fake[:16].detach().cpu())
        print(step, f"critic {loss_c.item():.3f} generator {loss_g.item():.3f}")
