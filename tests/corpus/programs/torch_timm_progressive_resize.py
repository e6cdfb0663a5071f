# Trains a small timm vision transformer on pictures that get larger from stage to stage.
# expect: clean
import timm
import torch
import torch.nn.functional as F

torch.manual_seed(21)
model = timm.create_model("vit_tiny_patch16_224", pretrained=False, num_classes=20, depth=3, dynamic_img_size=True)
model.cuda().train()
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, weight_decay=0.05)
pictures = torch.rand(128, 3, 224, 224, device="cuda")
labels = torch.randint(20, (128,), device="cuda")

for size in (64, 96, 128, 160, 192, 224):
    for _ in range(8):
        rows = torch.randint(128, (32,), device="cuda")
        batch = F.interpolate(pictures[rows], size=size, mode="bilinear")
        loss = F.cross_entropy(model(batch), labels[rows], label_smoothing=0.1)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    print(f"size {size}: loss {loss.item():.3f}")
