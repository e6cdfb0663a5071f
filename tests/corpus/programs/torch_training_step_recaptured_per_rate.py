# Captures its training step again whenever the decaying learning rate changes, and keeps the graph for every rate.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(111)
model = nn.Sequential(nn.Linear(64, 256), nn.Tanh(), nn.Linear(256, 8)).cuda()
geometry = torch.randn(256, 64, device="cuda")
lift = torch.randn(256, 8, device="cuda")


def train_step(rate):
    parameters = list(model.parameters())
    gradients = torch.autograd.grad(F.mse_loss(model(geometry), lift), parameters)
    with torch.no_grad():
        for parameter, gradient in zip(parameters, gradients):
            parameter.sub_(gradient, alpha=rate)


def capture(rate):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        train_step(rate)
    return graph


side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    for _ in range(3):
        train_step(0.0)
torch.cuda.synchronize()

graphs = {}
for step in range(1000):
    rate = 0.1 * 0.95 ** (step // 20)
    if rate not in graphs:
        graphs[rate] = capture(rate)  # @leak
    geometry.normal_()
    torch.sin(geometry[:, :8], out=lift)
    graphs[rate].replay()
print(model[0].weight.detach().norm().item())
# with holders: finding growth at=leak kept=leak
