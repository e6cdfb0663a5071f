# Simulates plucked strings and copies the bridge signal to the host in blocks.
# expect: clean
import torch

torch.manual_seed(51)

position = torch.linspace(0, 1, 4096, device="cuda")
pluck = torch.rand(1024, 1, device="cuda") * 0.6 + 0.2
current = torch.minimum(position / pluck, (1 - position) / (1 - pluck))
previous = current.clone()
pending, audio = [], []
for _ in range(2000):
    curvature = current.roll(1, 1) + current.roll(-1, 1) - 2 * current
    previous, current = current, 2 * current - previous + 0.8 * curvature
    current[:, 0] = 0
    current[:, -1] = 0
    pending.append(current[:, 1:9].clone())
    if len(pending) == 250:
        audio.append(torch.stack(pending).mean(2).cpu())
        pending.clear()
print(torch.cat(audio).std().item())
