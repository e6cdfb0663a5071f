# Reads an archive's pages under one ExitStack around the whole loop, so that no page is closed until the end.
# expect: finding growth at=leak
from contextlib import ExitStack, closing

import torch
from torch import nn


class Page:
    def __init__(self, scan):
        self.pixels = scan.cuda().float()  # @leak
        self.pixels.div_(255)

    def close(self):
        self.pixels = None


torch.manual_seed(107)
reader = nn.Sequential(nn.Conv2d(1, 16, 5, 4), nn.ReLU(), nn.Conv2d(16, 32, 3, 2), nn.ReLU(), nn.Conv2d(32, 80, 1))
reader.cuda().eval()
characters = 0
with torch.inference_mode(), ExitStack() as stack:
    for number in range(300):
        scan = torch.randint(256, (1, 1, 704, 512), dtype=torch.uint8)
        page = stack.enter_context(closing(Page(scan)))  # @kept
        characters += reader(page.pixels).argmax(1).count_nonzero().item()
print(characters, "characters")
# with holders: finding growth at=leak kept=kept
