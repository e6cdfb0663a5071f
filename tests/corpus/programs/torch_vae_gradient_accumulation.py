# Trains a VAE with eight micro-batches to a step and averages the losses at the end of each epoch.
# expect: quiet
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(3)
encoder = nn.Sequential(nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 64)).cuda()
decoder = nn.Sequential(nn.Linear(32, 512), nn.ReLU(), nn.Linear(512, 784)).cuda()
optimizer = torch.optim.AdamW([*encoder.parameters(), *decoder.parameters()])
data = torch.rand(64 * 128, 784, device="cuda")
for epoch in range(5):
    losses = []
    for index, batch in enumerate(data.split(128), 1):
        mean, log_variance = encoder(batch).chunk(2, dim=1)
        latent = mean + torch.randn_like(mean) * (0.5 * log_variance).exp()
        divergence = -0.5 * (1 + log_variance - mean.square() - log_variance.exp()).mean()
        loss = F.binary_cross_entropy_with_logits(decoder(latent), batch) + divergence
        (loss / 8).backward()
        losses.append(loss.detach())
        if index % 8 == 0:
            optimizer.step()
            optimizer.zero_grad()
    print(epoch, torch.stack(losses).mean().item())
