# Measures CT scans one after another; functools.cache on a method keeps every scan object and its volume.
# expect: finding growth at=leak
import functools

import numpy as np
import torch
import torch.nn.functional as F


class Scan:
    def __init__(self, voxels):
        self.volume = torch.from_numpy(voxels).to("cuda")  # @leak

    @functools.cache  # noqa: B019
    def window(self):
        return self.volume.mean().item(), self.volume.std().item()

    def fraction_above(self, sigmas):
        mean, std = self.window()
        smooth = F.avg_pool3d(self.volume[None, None], 3, stride=1)
        return (smooth > mean + sigmas * std).float().mean().item()


def read_scan(rng):
    depth = int(rng.integers(40, 64))
    return rng.random((depth, 128, 128), dtype=np.float32)


rng = np.random.default_rng(3)
for patient in range(60):
    scan = Scan(read_scan(rng))
    dense, very_dense = scan.fraction_above(0.2), scan.fraction_above(0.5)
    if patient % 12 == 0:
        print(f"patient {patient}: {dense:.3f} {very_dense:.4f}")
