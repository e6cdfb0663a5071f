"""Starts two workers by the method that its argument names, after using CUDA itself."""

import multiprocessing
import sys

from simulated import MiB, open_device, take


def work(size):
    open_device()
    take(size)  # @worker


if __name__ == "__main__":
    open_device()
    take(MiB)  # @parent
    method = multiprocessing.get_context(sys.argv[1])
    workers = [method.Process(target=work, args=(size * MiB,)) for size in (2, 3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
        assert worker.exitcode == 0
