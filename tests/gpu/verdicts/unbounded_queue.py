# Inference outruns the thread that writes results, and the queue between them has no bound.
# read: run
# never says: : \d tensors? of .* not freed
# expect: finding growth at=leak
import queue
import threading
import time

import torch
from torch import nn

model = (
    nn.Sequential(nn.Conv2d(3, 32, 3, padding=1), nn.ReLU(), nn.Conv2d(32, 12, 3, padding=1), nn.PixelShuffle(2))
    .cuda()
    .eval()
)
results = queue.Queue()


def writer():
    while (item := results.get()) is not None:
        item.cpu().numpy().tobytes()
        time.sleep(0.012)


thread = threading.Thread(target=writer)
thread.start()
with torch.no_grad():
    for frame in range(400):
        time.sleep(0.005)
        big = model(torch.rand(1, 3, 180, 320).cuda())  # @leak
        results.put(big)
print("backlog", results.qsize())
results.put(None)
thread.join()
