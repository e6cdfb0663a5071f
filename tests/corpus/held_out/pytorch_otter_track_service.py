# Matches otters between frames, and keeps the appearance template of each track after the track has ended.
# expect: finding growth at=leak
import random

import torch

random.seed(17)
torch.manual_seed(17)
encoder = torch.nn.Conv2d(3, 16, 3, padding=1).cuda().eval()
templates, active = {}, {}
score = 0.0

with torch.no_grad():
    for frame in range(1200):
        features = encoder(torch.rand(1, 3, 128, 128, device="cuda"))
        if random.random() < 0.25:
            templates[frame] = features[0, :, 16:112, 16:112].clone()  # @leak
            active[frame] = frame + random.randint(5, 30)
        for track, last_seen in list(active.items()):
            score += (templates[track] * features[0, :, 16:112, 16:112]).mean().item()
            if frame >= last_seen:
                del active[track]
print("match score", score, "active", len(active))
