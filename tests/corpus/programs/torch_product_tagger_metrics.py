# Trains a product tagger; an AUROC metric that is updated but never reset keeps every batch of predictions.
# expect: finding growth at=leak
import torch
from torch import nn
from torchmetrics.classification import MulticlassAccuracy, MulticlassAUROC

CLASSES = 400
torch.manual_seed(6)
device = torch.device("cuda")
prototypes = torch.randn(CLASSES, 64, device=device)
model = nn.Sequential(nn.Linear(64, 256), nn.ReLU(), nn.Dropout(0.1), nn.Linear(256, CLASSES)).to(device)
optimizer = torch.optim.Adam(model.parameters(), lr=2e-3)
accuracy = MulticlassAccuracy(CLASSES, average="micro").to(device)
auroc = MulticlassAUROC(CLASSES).to(device)


def batches(count, size=512):
    for _ in range(count):
        labels = torch.randint(CLASSES, (size,), device=device)
        yield prototypes[labels] + torch.randn(size, 64, device=device), labels


for epoch in range(8):
    for x, y in batches(20):
        logits = model(x)
        loss = nn.functional.cross_entropy(logits, y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        accuracy.update(logits.detach(), y)
        auroc.update(logits.detach().softmax(dim=1), y)  # @leak
    print(f"epoch {epoch} accuracy {accuracy.compute().item():.3f}")
    accuracy.reset()
