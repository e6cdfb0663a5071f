# Composes one piano piece with a home-made transformer whose keys and values lengthen with every note.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn

WIDTH, HEADS, NOTES, TAKES = 512, 8, 350, 8


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH)

    def forward(self, x, past):
        query, key, value = self.project(F.layer_norm(x, (WIDTH,))).view(TAKES, 3, HEADS, 1, -1).unbind(1)
        if past is not None:
            key, value = torch.cat([past[0], key], 2), torch.cat([past[1], value], 2)
        return x + self.mix(F.scaled_dot_product_attention(query, key, value).reshape(TAKES, WIDTH)), (key, value)


torch.manual_seed(128)
torch.set_grad_enabled(False)
with torch.device("cuda"):
    pitches, times, head = nn.Embedding(88, WIDTH), nn.Embedding(NOTES, WIDTH), nn.Linear(WIDTH, 88)
    layers = [Layer() for _ in range(3)]
piece = torch.full((NOTES + 1, TAKES), 39, device="cuda")
cache = [None] * len(layers)
for beat in range(NOTES):
    hidden = pitches(piece[beat]) + times.weight[beat]
    for number, layer in enumerate(layers):
        hidden, cache[number] = layer(hidden, cache[number])
    piece[beat + 1] = (head(hidden) + torch.randn(TAKES, 88, device="cuda")).argmax(1)
print(piece[-16:, 0].tolist())
