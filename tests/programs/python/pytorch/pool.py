"""Uses PyTorch's pools in the way that its argument names."""

import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import torch

MiB, GiB = 1 << 20, 1 << 30
tensor = partial(torch.ones, dtype=torch.uint8, device="cuda")


def kept_outputs():
    """The innocent line makes the pool take its segments. The guilty one only ever finds room in them."""
    outputs = []
    for step in range(300):
        torch.empty(MiB)  # @cpu
        tensor(GiB if step else 2 * GiB)  # @innocent
        outputs.append(tensor(2 * MiB))  # @guilty


def out_of_memory():
    held = [tensor(8 * GiB) for _ in range(8)]  # @holder
    held.append(tensor(40 * GiB))  # @victim


def fragmented():
    """Each segment of 1 GiB is left with one small block in it."""
    large, small = [tensor(GiB) for _ in range(78)], []
    for index in range(78):
        large[index] = None
        large[index] = tensor(GiB - 2 * MiB)
        small.append(tensor(2 * MiB))  # @pin
    large.clear()
    tensor(4 * GiB)  # @large


def one_pin():
    """The request is larger than the idle part, but would have fitted with what the device has left."""
    tensor(47 * GiB)
    held = [tensor(20 * MiB)]  # @only_pin
    with suppress(RuntimeError):
        held.append(tensor(50 * GiB))


def capped():
    torch.cuda.set_per_process_memory_fraction(0.1)
    held = [tensor(6 * GiB)]
    with suppress(RuntimeError):
        held.append(tensor(3 * GiB))


def pinned():
    sent = []
    for _ in range(100):
        torch.empty(3 * MiB, dtype=torch.uint8, pin_memory=True)  # @staging
        sent.append(torch.empty(3 * MiB, dtype=torch.uint8, pin_memory=True))  # @sent


def rising_sizes():
    for step in range(40):
        tensor((100 + 4 * step) * MiB)  # @batch


def idle_parent():
    tensor(8 * GiB)  # @features
    subprocess.run([sys.executable, __file__, "worker"], check=True)
    time.sleep(0.1)


def worker():
    for _ in range(300):
        tensor(100 * MiB)


def private_pools():
    """Each pool that is dropped gives its segment back. The last one keeps its tensors."""
    for _ in range(30):
        with torch.cuda.use_mem_pool(torch.cuda.MemPool()):
            tensor(100 * MiB)  # @scratch
    pool, kept = torch.cuda.MemPool(), []
    with torch.cuda.use_mem_pool(pool):
        for _ in range(100):
            kept.append(tensor(4 * MiB))  # @pooled
    kept.clear()


globals()[sys.argv[1]]()  # @main
