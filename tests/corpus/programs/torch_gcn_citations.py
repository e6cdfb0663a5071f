# Classifies the nodes of a citation graph with a two-layer graph network and logs the loss curve.
# expect: clean
import torch
import torch.nn.functional as F
from torch import nn


class GraphLayer(nn.Linear):
    def forward(self, x, edges, degree):
        x = super().forward(x)
        return x.index_add(0, edges[1], x[edges[0]]) / degree


torch.manual_seed(32)
NODES = 12000
edges = torch.randint(NODES, (2, 80000), device="cuda")
degree = torch.bincount(edges[1], minlength=NODES)[:, None] + 1
words = torch.randn(NODES, 200, device="cuda")
topic = words[:, :7].argmax(1)
layers = nn.ModuleList([GraphLayer(200, 96), GraphLayer(96, 7)]).cuda()
optimizer = torch.optim.Adam(layers.parameters(), lr=0.01, weight_decay=5e-4)


def predict(training):
    hidden = F.dropout(layers[0](words, edges, degree).relu(), 0.5, training)
    return layers[1](hidden, edges, degree)


history = []
for epoch in range(150):
    optimizer.zero_grad()
    loss = F.cross_entropy(predict(True)[:8000], topic[:8000])
    loss.backward()
    optimizer.step()
    with torch.no_grad():
        accuracy = (predict(False)[8000:].argmax(1) == topic[8000:]).float().mean()
    history.append((loss.item(), accuracy.item()))
print("best validation accuracy", max(entry[1] for entry in history))
