# Watches a power grid's phasors, appending each reading to one array of which only the last 32 rows are ever read.
# expect: finding growth at=leak
import cupy as cp
import numpy as np

BUSES = 4096
rng = np.random.default_rng(50)


class Monitor:
    def __init__(self):
        self.angles = cp.zeros((32, BUSES), dtype=cp.float32)

    def swing(self, reading):
        self.angles = cp.concatenate([self.angles, cp.asarray(reading)])  # @leak
        recent = self.angles[-32:]
        return float((recent.max(axis=0) - recent.min(axis=0)).max())


monitor = Monitor()
alarms = 0
for second in range(1200):
    alarms += monitor.swing(rng.standard_normal((4, BUSES), dtype=np.float32)) > 8
    if second % 20 == 0:
        cp.get_default_memory_pool().free_all_blocks()
print(alarms, "alarms")
# with holders: finding growth at=leak kept=leak
