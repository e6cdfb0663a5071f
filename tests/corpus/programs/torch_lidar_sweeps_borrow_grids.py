# Bins lidar sweeps into grids borrowed from a pool, which adds one only when more sweeps overlap than ever before.
# expect: clean
import random

import torch

random.seed(125)
torch.manual_seed(125)
CELLS = 512 * 512


class GridPool:
    def __init__(self):
        self.idle = []

    def borrow(self):
        grid = self.idle.pop() if self.idle else torch.empty(CELLS, device="cuda")
        return grid.zero_()

    def give_back(self, grid):
        self.idle.append(grid)


pool, open_sweeps = GridPool(), []
intensity = torch.rand(20000, device="cuda")
busiest = torch.zeros((), device="cuda")
for tick in range(1500):
    for _ in range(sum(random.random() < 0.15 for _ in range(8))):
        grid = pool.borrow().index_add_(0, torch.randint(CELLS, (20000,), device="cuda"), intensity)
        open_sweeps.append((tick + random.randint(2, 20), grid))
    for due, grid in open_sweeps:
        if due == tick:
            torch.maximum(busiest, grid.max(), out=busiest)
            pool.give_back(grid)
    open_sweeps = [(due, grid) for due, grid in open_sweeps if due > tick]
print(len(pool.idle) + len(open_sweeps), "grids", busiest.item())
