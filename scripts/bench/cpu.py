#!/usr/bin/env python3
"""Measures what the library costs on the simulated driver. Needs a C compiler and no GPU."""

import os

from figures import duration, row
from turns import Bench, main, ratio_row
from workers import start


def allocations(setup: Bench) -> None:
    worker = setup.compile("cc", "allocate.c", "-fomit-frame-pointer", "-pthread", "-ldl")
    setup, cores = setup.scaled(1 / 8), len(os.sched_getaffinity(0))
    with start(setup.with_and_without([worker, setup.build_dir / "libculeak_sim.so"])) as teams:
        (plain,), (watched,) = teams.values()
        one = setup.alternate(
            {"plain": plain.timer("pairs 1"), "culeak": watched.timer("pairs 1"), "peer": plain.timer("backtrace 1")}
        )
        ratio_row("allocation and free, 32 frames down", one, "backtrace() takes", one.median("peer"), 1 / 8)

        many = setup.alternate({"plain": plain.timer(f"pairs {cores}"), "culeak": watched.timer(f"pairs {cores}")})
        ratio_row(f"the same from {cores} threads", many, "with one thread it adds", one.added().value, 2)

        rise = watched.ask("keep 1000000") - plain.ask("keep 1000000")
        row("bytes per live allocation", rise / 1_000_000, 64, "a million of them")


def start_up(setup: Bench) -> None:
    empty = setup.compile("cc", "empty.c", "-shared", "-fPIC")
    command = [setup.compile("cc", "spawn.c")]
    libraries = {"plain": "", "empty": str(empty), "culeak": setup.watched["LD_PRELOAD"]}
    with start({name: ([*command, library], {}) for name, library in libraries.items()}) as teams:
        timings = setup.scaled(1 / 8).alternate({name: team[0].timer("20") for name, team in teams.items()})
    details = ", ".join(f"{name} {duration(timings.median(name))}" for name in libraries)
    row("starting a process without CUDA", timings.median("culeak") / timings.median("empty"), 2, details)


if __name__ == "__main__":
    main(__doc__, allocations, start_up)
