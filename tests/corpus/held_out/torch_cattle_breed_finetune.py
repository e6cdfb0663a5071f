# Fine-tunes a cattle classifier, unfreezing one stage at a time.
# expect: clean
import torch
import torch.nn.functional as F
from torchvision.models import resnet18

torch.manual_seed(29)


model = resnet18(num_classes=12).cuda().requires_grad_(False)
opt = torch.optim.AdamW(model.parameters(), lr=1e-4)
for stage in [model.fc, model.layer4, model.layer3, model.layer2, model.layer1]:
    stage.requires_grad_(True)
    for _ in range(15):
        photos = torch.randn(32, 3, 128, 128, device="cuda")
        breeds = torch.randint(12, (32,), device="cuda")
        loss = F.cross_entropy(model(photos), breeds)
        opt.zero_grad()
        loss.backward()
        opt.step()
    print(loss.item())
