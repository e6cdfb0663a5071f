# Scores orchard tiles and keeps whole feature maps alive through one-pixel views.
# expect: finding growth at=leak
import torch
from torch import nn

torch.manual_seed(8)

conv = nn.Conv2d(4, 32, 3, padding=1).cuda().eval()


@torch.no_grad()
def centre_feature(tile):
    features = conv(tile)  # @leak
    return features[0, :, 128, 128]


centres = []
for _ in range(160):
    tile = torch.rand(1, 4, 256, 256, device="cuda")
    centres.append(centre_feature(tile))
table = torch.stack(centres)
print("trees", len(table))
print("spread", table.std(0).mean().item())
