"""Allocates from every sort of frame."""

import asyncio
import ctypes
import gc
import threading

from simulated import MiB, cuda, give_back, latest, open_device, take


def inner():
    take(MiB)  # @inner
    take(2 * MiB)  # @next_line


def outer():
    inner()  # @outer


def batches():
    while True:
        yield take(MiB)  # @generator


def consume():
    source = batches()
    next(source)  # @first_next
    next(source)  # @second_next


async def fetch():
    await asyncio.sleep(0)
    take(MiB)  # @coroutine


async def serve():
    await fetch()  # @awaiter


def größe_计算_𠮷():
    take(MiB)  # @unicode


class Layer:
    def __init__(self):
        take(MiB)  # @constructor


def build():
    """Once the call is warm, Python 3.13 and later put a frame of their own around `__init__`."""
    for _ in range(100):
        Layer()  # @build


def compare(_left, _right):
    take(MiB)  # @callback
    return 0


def sort():
    comparison = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, comparison)  # @sort


def left_worker():
    open_device()
    # Two threads must not be given their addresses in one variable.
    own = ctypes.c_uint64()
    for _ in range(500):
        cuda.cuMemAlloc_v2(ctypes.byref(own), MiB)  # @left


def right_worker():
    open_device()
    for _ in range(500):
        take(2 * MiB)  # @right


def run_cells():
    """Each cell's code is freed before the next is made, which so gets the same address."""
    for number in range(40):
        source = "\n" * number + f"def cell_{number}(): take({number + 1} * MiB)\ncell_{number}()"
        exec(compile(source, f"<cell {number}>", "exec"), {"take": take, "MiB": MiB})  # noqa: S102
        give_back(latest.value)
        gc.collect()


open_device()
outer()  # @module
consume()
asyncio.run(serve())
größe_计算_𠮷()
build()
sort()
run_cells()
workers = [threading.Thread(target=work) for work in (left_worker, right_worker)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
