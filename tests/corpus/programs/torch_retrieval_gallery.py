# Embeds a gallery batch by batch, joins the embeddings and measures recall on noisy queries.
# expect: clean
# ambiguous: the embeddings pile up until they are concatenated and searched once at the end
import torch
import torch.nn.functional as F
from torch import nn


@torch.inference_mode()
def embed_all(encoder, items):
    parts = []
    for batch in items.split(400):
        parts.append(F.normalize(encoder(batch.cuda()), dim=1))
    return torch.cat(parts)


def main():
    torch.manual_seed(16)
    encoder = nn.Sequential(nn.Linear(64, 512), nn.ReLU(), nn.Linear(512, 768)).cuda().eval()
    items = torch.randn(32000, 64)
    gallery = embed_all(encoder, items)
    queries = embed_all(encoder, items[:400] + 0.5 * torch.randn(400, 64))
    nearest = (queries @ gallery.T).topk(5).indices.cpu()
    print("recall@5", (nearest == torch.arange(400)[:, None]).any(1).float().mean().item())


if __name__ == "__main__":
    main()
