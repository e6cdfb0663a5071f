# Scores a weld porosity detector with an exact pixel-level AUROC over the whole test set.
# expect: clean
# ambiguous: the exact AUROC needs every prediction, so the metric's state grows until compute.
import torch
from torch import nn
from torchmetrics.classification import BinaryAUROC

torch.manual_seed(38)
detector = nn.Sequential(nn.Conv2d(1, 16, 5, padding=2), nn.ReLU(), nn.Conv2d(16, 1, 5, padding=2)).cuda().eval()
auroc = BinaryAUROC().cuda()


def radiographs(batches):
    for _ in range(batches):
        pores = torch.rand(8, 1, 128, 128, device="cuda") < 0.03
        yield torch.randn(8, 1, 128, 128, device="cuda") + 2 * pores, pores.long()


with torch.no_grad():
    for image, pores in radiographs(90):
        auroc.update(detector(image).sigmoid().flatten(), pores.flatten())
print(f"pixel AUROC {auroc.compute().item():.4f}")
auroc.reset()
