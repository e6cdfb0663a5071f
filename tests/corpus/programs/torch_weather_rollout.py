# Rolls a learned weather model forward; without no_grad the state carries the graph of all earlier hours.
# expect: finding growth at=leak
import torch
from torch import nn

# %% model
torch.manual_seed(11)
tendency = nn.Sequential(
    nn.Conv2d(4, 48, 3, padding=1),
    nn.Tanh(),
    nn.Conv2d(48, 48, 3, padding=1),
    nn.Tanh(),
    nn.Conv2d(48, 4, 1),
)
tendency = tendency.cuda().eval()

# %% forecast
state = torch.randn(1, 4, 64, 128, device="cuda")
mean_temperature = []
for hour in range(168):
    change = tendency(state)  # @leak
    state = state + 0.05 * change
    mean_temperature.append(state[0, 0].mean().item())

# %% daily summary
for day in range(7):
    hours = mean_temperature[24 * day : 24 * (day + 1)]
    print(f"day {day + 1}: {min(hours):.3f} to {max(hours):.3f}")
