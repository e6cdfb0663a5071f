# A service keeps the features of the 64 most recent images; requests follow a long-tailed law.
# expect: quiet
import functools

import numpy as np
import torch
from torch import nn

backbone = nn.Sequential(nn.Conv2d(3, 32, 3, 2, 1), nn.ReLU(), nn.Conv2d(32, 128, 3, 2, 1), nn.ReLU()).cuda().eval()
decoder = nn.Conv2d(128, 1, 1).cuda().eval()


@functools.lru_cache(maxsize=64)
@torch.no_grad()
def features(image_id):
    image = torch.full((1, 3, 256, 256), image_id / 1000.0).cuda()
    return backbone(image)


@torch.no_grad()
def segment(image_id, threshold):
    return (decoder(features(image_id)).sigmoid() > threshold).sum().item()


rng = np.random.default_rng(0)
for request in range(3000):
    segment(int(rng.zipf(1.3)) % 1000, rng.random())
print(features.cache_info())
