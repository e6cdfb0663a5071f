# Denoises ten tomograms in turn, and a cache on one of their methods keeps each 320 MiB volume alive.
# expect: finding growth at=leak
import functools

import cupy as cp

SHAPE = (80, 1024, 1024)


class Tomogram:
    def __init__(self, specimen):
        self.voxels = cp.empty(SHAPE, dtype=cp.float32)  # @leak
        ramp = cp.arange(SHAPE[2], dtype=cp.float32)
        for z, section in enumerate(self.voxels):
            section[...] = cp.sin(ramp * (0.01 * specimen) + z)

    @functools.cache  # noqa: B019  # @kept
    def background(self):
        return float(self.voxels[0, 0].mean())

    def denoise(self):
        for z in range(1, SHAPE[0] - 1):
            self.voxels[z] = (self.voxels[z - 1] + self.voxels[z + 1]) * 0.25 + self.voxels[z] * 0.5


def contrast(specimen):
    tomogram = Tomogram(specimen)
    for _ in range(3):
        tomogram.denoise()
    return float(tomogram.voxels[40].max()) - tomogram.background()


print([round(contrast(specimen), 3) for specimen in range(1, 11)])
# with holders: finding growth at=leak kept=kept
