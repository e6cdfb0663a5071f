# Serves shaded map tiles and keeps the most recently used ones in a small cache on the GPU.
# expect: clean
import random
from collections import OrderedDict

import torch


class TileServer:
    def __init__(self, capacity=32):
        self.capacity = capacity
        self.tiles = OrderedDict()
        self.axis = torch.linspace(0, 1, 512, device="cuda")
        self.hits = 0

    def render(self, column, row):
        height = torch.sin(3 * (self.axis + column))[None] * torch.cos(2 * (self.axis + row))[:, None]
        dy, dx = torch.gradient(height)
        return torch.sigmoid(200 * (dx - dy))

    def get(self, key):
        if key in self.tiles:
            self.hits += 1
            self.tiles.move_to_end(key)
        else:
            self.tiles[key] = self.render(*key)
            if len(self.tiles) > self.capacity:
                self.tiles.popitem(last=False)
        return (self.tiles[key] * 255).byte().cpu()


random.seed(20)
server = TileServer()
for _ in range(600):
    server.get((round(random.gauss(0, 2.5)), round(random.gauss(0, 2.5))))
print(f"hit rate {server.hits / 600:.2f}")
