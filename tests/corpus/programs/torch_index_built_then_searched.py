# Builds a vector index shard by shard, searches it with preallocated buffers, and releases it.
# expect: quiet
import time

import torch

torch.manual_seed(16)
projection = torch.randn(128, 256, device="cuda")
shards = []
for _ in range(150):
    documents = torch.randn(4096, 128, device="cuda")
    shards.append(torch.nn.functional.normalize(documents @ projection))
    time.sleep(0.008)

query = torch.empty(256, device="cuda")
scores = torch.empty(len(shards), 4096, device="cuda")
best = torch.empty(len(shards), device="cuda")
for _ in range(100):
    query.normal_()
    for row in range(len(shards)):
        torch.mv(shards[row], query, out=scores[row])
    torch.amax(scores, dim=1, out=best)
print(best.cpu().max().item())
shards.clear()
