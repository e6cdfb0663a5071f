# Places ambulance depots by k-means for increasing depot counts.
# expect: clean
import torch

torch.manual_seed(15)

calls = torch.rand(400000, 2, device="cuda") * 50


def place(k):
    depots = calls[:k].clone()
    for _ in range(20):
        distance, nearest = torch.cdist(calls, depots).min(1)
        sums = torch.zeros_like(depots).index_add_(0, nearest, calls)
        counts = torch.bincount(nearest, minlength=k).clamp(min=1)
        depots = sums / counts[:, None]
    return distance.mean().item()


for k in (16, 32, 64, 128, 256, 512):
    distance = place(k)
    print(f"{k} depots: {distance:.2f} km")
