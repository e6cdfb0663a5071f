# Gives every anonymous visit a new row in the table of users, and never takes the row back when the visit ends.
# expect: finding growth at=leak
import random

import torch

random.seed(108)
torch.manual_seed(108)
products = torch.randn(20000, 256, device="cuda")
users = torch.randn(2000, 256, device="cuda")
for _ in range(700):
    arrivals = random.randint(20, 80)
    viewed = torch.randint(len(products), (arrivals, 5), device="cuda")
    users = torch.cat([users, products[viewed].mean(1)])  # @leak
    members = torch.randint(2000, (16,), device="cuda")
    active = torch.cat([users[members], users[-arrivals:]])
    offers = (active @ products.T).topk(10).indices.cpu()
print(offers[0].tolist())
# with holders: finding growth at=leak kept=leak
