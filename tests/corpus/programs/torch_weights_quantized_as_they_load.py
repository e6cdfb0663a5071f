# Loads 48 layers one at a time and rounds each to eight bits, scores protein fragments with them, and unloads them.
# expect: quiet
import torch
import torch.nn.functional as F

torch.manual_seed(115)
WIDTH = 2048


def load_layer():
    weight = torch.randn(WIDTH, WIDTH, device="cuda") / WIDTH**0.5
    scale = weight.abs().amax(1, keepdim=True) / 127
    return (weight / scale).round().to(torch.int8), scale.bfloat16()


def score(layers, residues):
    for codes, scale in layers:
        residues = residues + F.gelu(F.linear(F.layer_norm(residues, (WIDTH,)), codes * scale))
    return residues.float().mean().item()


layers = [load_layer() for _ in range(48)]
scores = [score(layers, torch.randn(96, WIDTH, device="cuda", dtype=torch.bfloat16)) for _ in range(30)]
del layers
torch.cuda.empty_cache()
print(max(scores))
