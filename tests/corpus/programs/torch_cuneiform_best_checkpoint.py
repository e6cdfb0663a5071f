# Trains a cuneiform sign classifier and keeps a GPU copy of every checkpoint although it only restores the best.
# expect: finding growth at=leak
import copy

import timm
import torch
import torch.nn.functional as F

torch.manual_seed(6)
model = timm.create_model("resnet18", pretrained=False, num_classes=30, in_chans=1).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9)
signs = torch.randn(30, 1, 48, 48, device="cuda")


def sample(n):
    labels = torch.randint(30, (n,), device="cuda")
    return signs[labels] + 2 * torch.randn(n, 1, 48, 48, device="cuda"), labels


val_x, val_y = sample(256)
history = []
for _ in range(18):
    model.train()
    for _ in range(12):
        x, y = sample(64)
        optimizer.zero_grad()
        F.cross_entropy(model(x), y).backward()
        optimizer.step()
    model.eval()
    with torch.no_grad():
        val_loss = F.cross_entropy(model(val_x), val_y).item()
    weights = copy.deepcopy(model.state_dict())  # @leak
    history.append((val_loss, weights))

best_loss, best_weights = min(history, key=lambda entry: entry[0])
model.load_state_dict(best_weights)
print(f"best validation loss {best_loss:.4f}")
