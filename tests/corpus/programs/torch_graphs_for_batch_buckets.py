# Pads requests to one of six batch sizes and captures a CUDA graph the first time that each is needed.
# expect: quiet
import random

import torch
from torch import nn

random.seed(13)
torch.manual_seed(13)
torch.set_grad_enabled(False)
model = nn.Sequential(nn.Linear(1024, 2048), nn.GELU(), nn.Linear(2048, 1024)).cuda()
graphs = {}


def capture(size):
    inputs = torch.zeros(size, 1024, device="cuda")
    model(inputs)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outputs = model(inputs)
    return graph, inputs, outputs


for request in range(1500):
    rows = min(128, 1 + int(random.expovariate(1 / 18)))
    size = next(bucket for bucket in (4, 8, 16, 32, 64, 128) if bucket >= rows)
    if size not in graphs:
        graphs[size] = capture(size)
    graph, inputs, outputs = graphs[size]
    inputs[:rows] = torch.randn(rows, 1024, device="cuda")
    graph.replay()
    reply = outputs[:rows].clone()
    if request % 50 == 0:
        print(reply.norm().item())
