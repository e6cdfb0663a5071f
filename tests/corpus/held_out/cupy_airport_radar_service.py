# Serves radar sweeps, and keeps the in-flight entry of every sweep that is rejected once a jammer starts.
# expect: finding growth at=leak
import cupy as cp
import numpy as np

rng = np.random.default_rng(3)
base = rng.random((720, 2048), dtype=np.float32)
in_flight = {}


def handle(request_id, host_sweep):
    in_flight[request_id] = cp.asarray(host_sweep)  # @leak
    sweep = in_flight[request_id]
    if float(sweep.mean()) > 2:
        raise ValueError("receiver saturated")
    floor = sweep.mean(axis=1, keepdims=True)
    hits = int((sweep > 1.95 * floor).sum())
    del in_flight[request_id]
    return hits


total = rejected = 0
for request_id in range(600):
    jammed = request_id > 250 and rng.random() < 0.3
    try:
        total += handle(request_id, base * (10 if jammed else 1))
    except ValueError:
        rejected += 1
print("hits", total, "rejected", rejected)
