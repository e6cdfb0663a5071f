# Embeds a jazz catalogue and searches it.
# expect: clean
# ambiguous: the search needs every gathered embedding
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(54)

encoder = nn.Sequential(nn.Linear(128, 512), nn.GELU(), nn.Linear(512, 384)).cuda().eval()


@torch.no_grad()
def embed(batches):
    chunks = []
    for _ in range(batches):
        clips = torch.randn(1024, 128, device="cuda")
        chunks.append(F.normalize(encoder(clips), dim=1))
    return torch.cat(chunks)


index = embed(200)
for query in range(5):
    scores = index @ index[query]
    print(query, scores.topk(4).indices.tolist())
