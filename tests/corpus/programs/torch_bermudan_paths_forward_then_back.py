# Prices a Bermudan put by storing paths at 250 dates, then regressing backwards and dropping each date once used.
# expect: quiet
import math

import torch

torch.manual_seed(116)
PATHS, DATES, RATE, VOLATILITY = 400_000, 250, 0.04, 0.25
step = 1 / DATES
prices = [torch.ones(PATHS, device="cuda")]
for _ in range(DATES):
    shock = torch.randn(PATHS, device="cuda") * (VOLATILITY * math.sqrt(step))
    prices.append(prices[-1] * (shock + (RATE - VOLATILITY**2 / 2) * step).exp())

ridge = 1e-3 * torch.eye(3, device="cuda")
value = (1 - prices.pop()).relu()
while len(prices) > 1:
    payoff = (1 - prices.pop()).relu()
    value *= math.exp(-RATE * step)
    basis = torch.stack([(payoff > 0).float(), payoff, payoff * payoff])
    fit = torch.linalg.solve(basis @ basis.T + ridge, basis @ value)
    value = torch.where(payoff > (fit @ basis).relu(), payoff, value)
print(value.mean().item() * math.exp(-RATE * step))
