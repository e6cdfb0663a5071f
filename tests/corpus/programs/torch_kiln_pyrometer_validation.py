# Trains a kiln temperature regressor, then sums validation losses with autograd on, keeping each batch's activations.
# expect: finding growth at=leak
import torch
from torch import nn

torch.manual_seed(3)
model = nn.Sequential(nn.Linear(96, 768), nn.ReLU(), nn.Linear(768, 768), nn.ReLU(), nn.Linear(768, 1)).cuda()
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
criterion = nn.MSELoss()


def batch(size):
    spectra = torch.randn(size, 96, device="cuda")
    return spectra, spectra[:, :12].mean(1, keepdim=True)


for _ in range(400):
    x, y = batch(512)
    optimizer.zero_grad()
    loss = criterion(model(x), y)
    loss.backward()
    optimizer.step()

model.eval()
total = 0.0
for _ in range(150):
    x, y = batch(1024)
    prediction = model(x)  # @leak
    total += criterion(prediction, y)
print(f"validation MSE {total.item() / 150:.4f}")
