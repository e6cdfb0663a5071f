# Ranks documents through a cache of their encodings that evicts the least recently used beyond 96 MiB.
# expect: quiet
import random
from collections import OrderedDict

import torch

random.seed(12)
torch.manual_seed(12)
encoder = torch.nn.Linear(256, 256).cuda().requires_grad_(False)
lengths = [random.randint(64, 1024) for _ in range(2000)]
cache = OrderedDict()


def encoding(document):
    if document not in cache:
        cache[document] = encoder(torch.randn(lengths[document], 256, device="cuda"))
        while sum(value.nbytes for value in cache.values()) > 96 << 20:
            cache.popitem(last=False)
    cache.move_to_end(document)
    return cache[document]


popularity = [1 / (rank + 1) for rank in range(len(lengths))]
for _ in range(100):
    query = torch.randn(256, device="cuda")
    candidates = random.choices(range(len(lengths)), popularity, k=16)
    winner = torch.stack([(encoding(document) @ query).max() for document in candidates]).argmax().item()
print(winner)
