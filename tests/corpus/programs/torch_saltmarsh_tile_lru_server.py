# Serves saltmarsh habitat queries from a least-recently-used cache of encoded map tiles.
# expect: clean
import random
from collections import OrderedDict

import torch
from torch import nn


class TileServer:
    def __init__(self, capacity):
        self.encoder = nn.Sequential(nn.Conv2d(4, 32, 3, 2, 1), nn.ReLU(), nn.Conv2d(32, 48, 3, 1, 1)).cuda().eval()
        self.capacity = capacity
        self.tiles = OrderedDict()
        self.misses = 0

    @torch.inference_mode()
    def query(self, tile, row, col):
        if tile not in self.tiles:
            self.misses += 1
            self.tiles[tile] = self.encoder(torch.rand(1, 4, 256, 256, device="cuda"))
            if len(self.tiles) > self.capacity:
                self.tiles.popitem(last=False)
        self.tiles.move_to_end(tile)
        return self.tiles[tile][0, :, row, col].argmax().item()


random.seed(36)
torch.manual_seed(36)
server = TileServer(capacity=128)
for _ in range(1500):
    server.query(int(random.expovariate(1 / 80)), random.randrange(128), random.randrange(128))
print("misses", server.misses)
