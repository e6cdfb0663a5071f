# A data set caches each decoded volume on the GPU at first use, so it fills during the first of six epochs.
# expect: quiet
import torch
from torch import nn


class Volumes(torch.utils.data.Dataset):
    def __init__(self):
        self.cache = {}

    def __len__(self):
        return 240

    def __getitem__(self, i):
        if i not in self.cache:
            self.cache[i] = torch.randn(1, 64, 64, 64).cuda()
        return self.cache[i].flip(1 + i % 3)


model = nn.Sequential(nn.Conv3d(1, 16, 4, 2, 1), nn.ReLU(), nn.ConvTranspose3d(16, 1, 4, 2, 1)).cuda()
opt = torch.optim.Adam(model.parameters())
loader = torch.utils.data.DataLoader(Volumes(), 4, shuffle=True)
for epoch in range(6):
    for x in loader:
        loss = (model(x + 0.1 * torch.randn_like(x)) - x).abs().mean()
        opt.zero_grad()
        loss.backward()
        opt.step()
print(loss.item())
