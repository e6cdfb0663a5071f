# Fine-tunes a diatom classifier, unfreezing one more stage of the backbone every epoch.
# expect: clean
import torch
import torch.nn.functional as F
import torchvision

torch.manual_seed(31)
model = torchvision.models.resnet34(num_classes=25).cuda()
model.requires_grad_(False)
model.fc.requires_grad_(True)
optimizer = torch.optim.AdamW(model.fc.parameters(), lr=1e-3)
frozen = [model.layer1, model.layer2, model.layer3, model.layer4]

for epoch in range(7):
    if epoch and frozen:
        stage = frozen.pop()
        stage.requires_grad_(True)
        optimizer.add_param_group({"params": list(stage.parameters()), "lr": 1e-4})
    total = 0.0
    for _ in range(20):
        slides = torch.randn(32, 3, 128, 128, device="cuda")
        genus = torch.randint(25, (32,), device="cuda")
        loss = F.cross_entropy(model(slides), genus)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        total += loss.item()
    print(f"epoch {epoch}: {total / 20:.3f}")
