# Serves station crowding maps through a bounded LRU cache.
# expect: clean
from functools import lru_cache

import torch
import torch.nn.functional as F

torch.manual_seed(88)


@lru_cache(maxsize=64)
def crowd_map(station):
    raw = torch.rand(1, 1, 768, 768, device="cuda") * (1 + station % 5)
    return F.avg_pool2d(raw, 5, stride=1, padding=2)


def busiest(station):
    return crowd_map(station).max().item()


peak = 0.0
for station in torch.randint(200, (1500,)).tolist():
    peak = max(peak, busiest(station))
print(peak, crowd_map.cache_info())
