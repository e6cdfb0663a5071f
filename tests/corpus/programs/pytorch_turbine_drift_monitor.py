# Scores turbine vibration with an autoencoder, and keeps every batch's graph through a running average of the error.
# expect: finding growth at=leak
import torch
from torch import nn


class Autoencoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.encode = nn.Linear(64, 2048)
        self.decode = nn.Linear(2048, 64)

    def forward(self, x):
        hidden = torch.tanh(self.encode(x))  # @leak
        return self.decode(hidden)


def main():
    torch.manual_seed(29)
    model = Autoencoder().cuda().eval()
    baseline = torch.ones((), device="cuda")
    alarms = 0
    for minute in range(280):
        readings = torch.randn(1024, 64, device="cuda") * (1.4 if minute % 70 == 69 else 1.0)
        error = (model(readings) - readings).square().mean()
        alarms += int(error > 1.5 * baseline)
        baseline = 0.95 * baseline + 0.05 * error
    print(f"{alarms} alarms, baseline {baseline.item():.3f}")


if __name__ == "__main__":
    main()
