#!/usr/bin/env python3
"""Measures what the library costs on the simulated driver. Needs a C compiler and no GPU."""

import os

from turns import Bench, added, added_row, bench, duration, median, row, start


def allocations(setup: Bench) -> None:
    worker = setup.compile("cc", "allocate.c", "-fomit-frame-pointer", "-pthread", "-ldl")
    command = [worker, setup.build_dir / "libculeak_sim.so"]
    with start({"plain": (command, {}), "noise": (command, {}), "culeak": (command, setup.watched)}) as workers:
        variants = {name: worker.asker("pairs 1") for name, worker in workers.items()}
        one = setup.alternate({**variants, "backtrace": workers["plain"].asker("backtrace 1")})
        added_row("allocation and free, 32 frames down", one, "backtrace() takes", median(one, "backtrace"), 1 / 8)

        cores = len(os.sched_getaffinity(0))
        many = setup.ask_each(workers, f"pairs {cores}")
        added_row(f"the same from {cores} threads", many, "with one thread it adds", added(one, "culeak"), 2)

        rise = workers["culeak"].ask("keep 1000000") - workers["plain"].ask("keep 1000000")
        row("bytes per live allocation", rise / 1_000_000, 64, "a million of them")


def start_up(setup: Bench) -> None:
    empty = setup.compile("cc", "empty.c", "-shared", "-fPIC")
    command = [setup.compile("cc", "spawn.c")]
    libraries = {"plain": "", "empty": str(empty), "culeak": setup.watched["LD_PRELOAD"]}
    with start({name: ([*command, library], {}) for name, library in libraries.items()}) as workers:
        timings = setup.ask_each(workers, "20")
    details = ", ".join(f"{name} {duration(median(timings, name))}" for name in libraries)
    row("starting a process without CUDA", median(timings, "culeak") / median(timings, "empty"), 2, details)


if __name__ == "__main__":
    with bench(__doc__) as setup:
        allocations(setup)
        start_up(setup)
