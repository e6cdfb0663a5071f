# Screens ligands for the best ten, never pruning its heap of poses, then spends seconds compressing the results.
# expect: finding growth at=leak
import heapq
import lzma
import random
import time

import torch

random.seed(102)
torch.manual_seed(102)
pocket = torch.randn(200, 3, device="cuda") * 6
shortlist = []
for ligand in range(500):
    atoms = torch.randn(random.randint(20, 60), 3, device="cuda")
    shifts = torch.randn(512, 1, 3, device="cuda")
    poses = atoms + shifts  # @leak
    inverse = (3.5 / torch.cdist(poses.flatten(0, 1), pocket).clamp_min(2.5)) ** 6
    energy = (inverse * (inverse - 2)).view(512, -1).sum(1).min().item()
    heapq.heappush(shortlist, (energy, ligand, poses))  # @kept

best = [poses.cpu().numpy().tobytes() for _, _, poses in heapq.nsmallest(10, shortlist)]
with lzma.open("poses.xz", "wb") as archive:
    for record in best:
        archive.write(record)
        time.sleep(0.25)  # The shared file server limits each user's rate.
print(len(best), "hits saved")
# with holders: finding growth at=leak kept=kept
