# Serves a ranking model, capturing one CUDA graph for each batch-size bucket the first time it is needed.
# expect: clean
import random

import torch
from torch import nn

BUCKETS = (32, 64, 128, 256, 512, 1024)


class Ranker:
    def __init__(self):
        self.net = nn.Sequential(nn.Linear(80, 1024), nn.ReLU(), nn.Linear(1024, 256), nn.ReLU(), nn.Linear(256, 1))
        self.net.cuda().eval()
        self.stream = torch.cuda.Stream()
        self.graphs = {}

    def capture(self, size):
        inputs = torch.zeros(size, 80, device="cuda")
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            for _ in range(3):
                self.net(inputs)
        torch.cuda.current_stream().wait_stream(self.stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self.stream):
            outputs = self.net(inputs)
        return graph, inputs, outputs

    @torch.no_grad()
    def best(self, candidates):
        count = len(candidates)
        size = next(bucket for bucket in BUCKETS if bucket >= count)
        if size not in self.graphs:
            self.graphs[size] = self.capture(size)
        graph, inputs, outputs = self.graphs[size]
        inputs[:count].copy_(candidates)
        graph.replay()
        return outputs[:count].argmax().item()


random.seed(27)
torch.manual_seed(27)
ranker = Ranker()
winners = [ranker.best(torch.randn(int(2 ** random.uniform(3, 10)), 80)) for _ in range(500)]
print(len(winners), "requests, buckets", sorted(ranker.graphs))
