# Estimates title chances by simulating football seasons.
# expect: clean
import torch

torch.manual_seed(56)

strength = torch.rand(20, device="cuda") + 0.8
rates = strength[:, None] / strength[None, :]
fixtures = 1 - torch.eye(20, device="cuda")


def champions(seasons):
    home = torch.poisson((rates * 1.3).repeat(seasons, 1, 1))
    away = torch.poisson(rates.T.repeat(seasons, 1, 1))
    home_points = (3 * (home > away) + (home == away)) * fixtures
    away_points = (3 * (away > home) + (home == away)) * fixtures
    return (home_points.sum(2) + away_points.sum(1)).argmax(1)


titles = torch.zeros(20, device="cuda")
for _ in range(100):
    titles += torch.bincount(champions(20000), minlength=20)
print((titles / titles.sum()).tolist())
