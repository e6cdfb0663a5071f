# Trains a yarn strength model, unfreezing one more layer at each stage and holding the best weights.
# expect: clean
import torch
from torch import nn

torch.manual_seed(18)
blocks = [nn.Sequential(nn.Linear(2048, 2048), nn.GELU()) for _ in range(6)]
model = nn.Sequential(*blocks, nn.Linear(2048, 1)).cuda().requires_grad_(False)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
best, best_state = float("inf"), None

for layer in reversed(list(model)):
    layer.requires_grad_(True)
    for _ in range(60):
        x = torch.randn(512, 2048, device="cuda")
        loss = nn.functional.mse_loss(model(x), x[:, :8].sum(1, keepdim=True))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    if loss.item() < best:
        best = loss.item()
        best_state = {name: value.clone() for name, value in model.state_dict().items()}
model.load_state_dict(best_state)
print("best loss", best)
