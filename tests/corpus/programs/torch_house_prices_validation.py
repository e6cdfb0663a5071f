# Fits a price regressor; the validation loss history keeps each epoch's autograd graph and its activations.
# expect: finding growth at=leak
import torch
from torch import nn

torch.manual_seed(0)
device = "cuda"
features = torch.randn(12000, 40, device=device)
prices = features[:, :5].sum(1, keepdim=True) + 0.1 * torch.randn(12000, 1, device=device)
x_train, x_val = features[:8000], features[8000:]
y_train, y_val = prices[:8000], prices[8000:]

model = nn.Sequential(nn.Linear(40, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 1)).to(device)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
criterion = nn.MSELoss()
val_losses = []

for epoch in range(40):
    model.train()
    for batch in torch.randperm(8000, device=device).split(1000):
        optimizer.zero_grad()
        loss = criterion(model(x_train[batch]), y_train[batch])
        loss.backward()
        optimizer.step()

    model.eval()
    predicted = model(x_val)  # @leak
    val_loss = criterion(predicted, y_val)
    val_losses.append(val_loss)
    if epoch % 10 == 0:
        print(f"epoch {epoch}: train {loss.item():.4f} val {val_losses[-1].item():.4f}")
