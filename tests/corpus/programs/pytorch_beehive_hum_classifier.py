# Trains a beehive sound classifier, and keeps activations from a hook left on after a mid-run dead-unit check.
# expect: finding growth at=leak
import torch
from torch import nn

torch.manual_seed(17)
model = nn.Sequential(nn.Linear(256, 1024), nn.ReLU(), nn.Linear(1024, 4)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
signatures = torch.randn(4, 256, device="cuda")
activations = []


def capture(module, inputs, output):
    activations.append(output.detach().clone())  # @leak


def batch():
    labels = torch.randint(4, (512,), device="cuda")
    return signatures[labels] + 4 * torch.randn(512, 256, device="cuda"), labels


@torch.no_grad()
def report_dead_units():
    model[1].register_forward_hook(capture)
    model(batch()[0])
    print("dead units:", int((activations[-1].amax(dim=0) == 0).sum()))


for step in range(600):
    spectra, labels = batch()
    loss = nn.functional.cross_entropy(model(spectra), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step == 250:
        report_dead_units()
    if step % 100 == 0:
        print(step, loss.item())
