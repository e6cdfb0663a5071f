#!/usr/bin/env python3
"""Measures what `--holders` adds to whole runs of 200 training steps. Needs PyTorch and a GPU.

The searches come early and at exit, so only a whole run shows them. The machine's speed drifts by more than they cost,
so the variants of a turn run at the same time, started in random order. The first turn warms up.
"""

import random
import sys
from concurrent.futures import ThreadPoolExecutor

from turns import HERE, Timings, added, added_row, bench, duration, median, whole_run

if __name__ == "__main__":
    with bench(__doc__) as setup, ThreadPoolExecutor(4) as pool:
        train = ["sh", "-c", 'yes step | head -n 33 | "$@" >/dev/null', "sh", sys.executable, str(HERE / "train.py")]
        run = [str(setup.build_dir / "culeak"), "run", f"--dir={setup.folder}", f"--report={setup.folder}/%p.txt"]
        variants = {"bare": [], "plain": run, "noise": run, "culeak": [*run, "--holders"]}
        runs: Timings = {name: [] for name in variants}
        for _ in range(setup.turns // 4 + 1):
            order = random.sample(list(variants), len(variants))
            for name, seconds in zip(order, pool.map(lambda name: whole_run([*variants[name], *train], {})(), order)):
                runs[name].append(seconds)
        runs = {name: times[1:] for name, times in runs.items()}
        print(f"     `culeak run` alone adds {duration(-added(runs, 'bare'))}")
        added_row("--holders", runs, "the bare run takes", median(runs, "bare"), 0.05)
