"""An innocent line fills CuPy's pool, and another keeps what the pool has room for."""

import sys
import threading

import cupy

MiB = 1 << 20
outputs, handed = [], []


def work():
    handed.clear()
    for _ in range(100):
        outputs.append(cupy.ndarray(MiB))  # @kept


handed += [cupy.ndarray(MiB) for _ in range(100)]  # @innocent
worker = threading.Thread(target=work)
worker.start()
worker.join()
assert threading.local.__module__ == "_thread"
if sys.argv[1:] == ["fail"]:
    cupy.ndarray(80 << 30)  # @victim
