# Trains a ResNet with mixed precision and keeps a moving average of its weights.
# expect: quiet
import torch
import torch.nn.functional as F
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torchvision.models import resnet18

torch.manual_seed(0)
model = resnet18(num_classes=10).cuda()
average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.99))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
scaler = torch.amp.GradScaler("cuda")
for step in range(40):
    images = torch.randn(32, 3, 64, 64, device="cuda")
    labels = torch.randint(10, (32,), device="cuda")
    optimizer.zero_grad()
    with torch.autocast("cuda", dtype=torch.float16):
        loss = F.cross_entropy(model(images), labels)
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    if step >= 10:
        average.update_parameters(model)
print(loss.item())
