# Simulates a locust swarm that breeds up to its carrying capacity and dies back each winter.
# expect: clean
import cupy as cp

cp.random.seed(9)
CAPACITY = 3_000_000
swarm = cp.random.rand(100_000, 2, dtype=cp.float32)
pool = cp.get_default_memory_pool()

for day in range(360):
    swarm += 0.01 * cp.random.standard_normal(swarm.shape, dtype=cp.float32)
    swarm += 0.002 * (swarm.mean(axis=0) - swarm)
    if day % 120 < 90:
        births = min(len(swarm) // 16, CAPACITY - len(swarm))
        if births:
            swarm = cp.concatenate([swarm, swarm[:births]])
    else:
        swarm = swarm[cp.random.rand(len(swarm)) < 0.89]
    if day % 30 == 29:
        pool.free_all_blocks()
        print(day, len(swarm), float(swarm.std()))
