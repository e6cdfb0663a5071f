# Trains a GAN whose discriminator also sees a pool of fifty earlier batches, replaced at random.
# expect: quiet
import random

import torch
import torch.nn.functional as F
from torch import nn

random.seed(2)
torch.manual_seed(2)
generator = nn.Sequential(nn.Linear(64, 512), nn.ReLU(), nn.Linear(512, 3072), nn.Tanh()).cuda()
critic = nn.Sequential(nn.Linear(3072, 256), nn.LeakyReLU(0.2), nn.Linear(256, 1)).cuda()
generator_optimizer = torch.optim.Adam(generator.parameters(), 2e-4)
critic_optimizer = torch.optim.Adam(critic.parameters(), 2e-4)
pool = []


def from_pool(images):
    if len(pool) < 50:
        pool.append(images.clone())
    elif random.random() < 0.5:
        slot = random.randrange(len(pool))
        images, pool[slot] = pool[slot], images.clone()
    return images


for _ in range(220):
    real = torch.rand(64, 3072, device="cuda")
    fake = generator(torch.randn(64, 64, device="cuda"))
    critic_optimizer.zero_grad()
    (F.softplus(-critic(real)).mean() + F.softplus(critic(from_pool(fake.detach()))).mean()).backward()
    critic_optimizer.step()
    generator_optimizer.zero_grad()
    F.softplus(-critic(fake)).mean().backward()
    generator_optimizer.step()
