#!/usr/bin/env python3
"""Measures what `--holders` adds to whole runs of 200 training steps. Needs PyTorch and a GPU.

The searches come early and at exit, so only a whole run shows them. The machine's speed drifts by more than they cost,
so the variants of a turn run at the same time.
"""

import sys
from concurrent.futures import ThreadPoolExecutor

from turns import HERE, added, added_row, bench, duration, median, whole_run

if __name__ == "__main__":
    with bench(__doc__) as setup, ThreadPoolExecutor(4) as pool:
        train = ["sh", "-c", 'yes step | head -n 33 | "$@" >/dev/null', "sh", sys.executable, str(HERE / "train.py")]
        run = [str(setup.build_dir / "culeak"), "run", f"--dir={setup.folder}", f"--report={setup.folder}/%p.txt"]
        variants = {"bare": [], "plain": run, "noise": run, "culeak": [*run, "--holders"]}
        timers = {name: whole_run([*launcher, *train], {}) for name, launcher in variants.items()}
        runs = setup.alternate(timers, setup.turns // 4, pool.map)
        print(f"     `culeak run` alone adds {duration(-added(runs, 'bare'))}")
        added_row("--holders", runs, "the bare run takes", median(runs, "bare"), 0.05)
