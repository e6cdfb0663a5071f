# Trains an audio filter with a spectral loss at five fixed resolutions, each with its own FFT plans.
# expect: quiet
import torch
from torch import nn

torch.manual_seed(17)
model = nn.Sequential(nn.Conv1d(1, 16, 9, padding=4), nn.Tanh(), nn.Conv1d(16, 1, 9, padding=4)).cuda()
optimizer = torch.optim.RMSprop(model.parameters(), lr=1e-3)
windows = [torch.hann_window(size, device="cuda") for size in (128, 256, 512, 1024, 2048)]


def magnitudes(audio, window):
    return torch.stft(audio.squeeze(1), len(window), window=window, return_complex=True).abs()


for _ in range(80):
    clean = torch.randn(8, 1, 16384, device="cuda")
    restored = model(clean + 0.2 * torch.randn_like(clean))
    loss = sum((magnitudes(restored, window) - magnitudes(clean, window)).abs().mean() for window in windows)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(loss.item())
