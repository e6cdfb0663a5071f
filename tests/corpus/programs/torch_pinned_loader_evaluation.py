# Evaluates a small vision transformer from a pinned loader, resetting its metrics after each pass.
# expect: quiet
import timm
import torch
from torch.utils.data import DataLoader, TensorDataset
from torchmetrics.classification import MulticlassAccuracy, MulticlassCalibrationError

torch.manual_seed(14)
torch.set_num_threads(1)
model = timm.create_model("vit_tiny_patch16_224", pretrained=False, img_size=64, depth=3, num_classes=10).cuda().eval()
data = TensorDataset(torch.randn(600, 3, 64, 64), torch.randint(10, (600,)))
loader = DataLoader(data, batch_size=32, pin_memory=True)
metrics = [
    MulticlassAccuracy(10, validate_args=False).cuda(),
    MulticlassCalibrationError(10, validate_args=False).cuda(),
]
for noise in (0.0, 0.1, 0.2, 0.4, 0.8):
    for images, labels in loader:
        images, labels = images.cuda(non_blocking=True), labels.cuda(non_blocking=True)
        with torch.no_grad():
            probabilities = model(images + noise * torch.randn_like(images)).softmax(1)
        for metric in metrics:
            metric.update(probabilities, labels)
    for metric in metrics:
        print(noise, metric.compute().item())
        metric.reset()
