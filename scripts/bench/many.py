#!/usr/bin/env python3
"""Measures `culeak report` on the records of many ranks. Needs a C compiler, 3 GB under TMPDIR, and no GPU."""

import os
import subprocess
import time
from pathlib import Path

from turns import Bench, bench, row

RANKS = 1024
SITES = 1000


def record(setup: Bench) -> Path:
    """Each record is that of a real process, in which one site of a hundred leaks."""
    (setup.folder / "libcuda.so.1").symlink_to(setup.build_dir / "libculeak_sim.so")
    lines = setup.folder / "lines.h"
    lines.write_text("".join(f"step({number});\n" for number in range(SITES)))
    program = setup.compile("cc", "sites.c", f"-I{setup.folder}", f"-L{setup.folder}", "-l:libcuda.so.1")
    records = setup.folder / "records"
    variables = {**setup.watched, "CULEAK_DIR": str(records), "CULEAK_REPORT": "none"}
    for rank in range(RANKS):
        subprocess.run([program], env={**variables, "RANK": str(rank), "LD_LIBRARY_PATH": str(setup.folder)}, check=True)
    return records


def report(setup: Bench, records: Path, format_name: str) -> tuple[float, float, float]:
    """The seconds of wall time and of processor time, and the most GiB resident."""
    command = [setup.build_dir / "culeak", "report", "--format", format_name, records]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit("culeak report failed")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def tenfold(setup: Bench, records: Path) -> Path:
    folder = setup.folder / "tenfold"
    folder.mkdir()
    for path in records.iterdir():
        for copy in range(10):
            (folder / f"{copy}-{path.name}").hardlink_to(path)
    return folder


if __name__ == "__main__":
    with bench(__doc__) as setup:
        records = record(setup)
        costs = {name: report(setup, records, name) for name in ("text", "json")}
        for name, (seconds, processor, gibibytes) in costs.items():
            row(f"seconds for {name}", seconds, 10, f"{RANKS} records of {SITES} sites, {processor:.1f} s of processor")
            row(f"GiB for {name}", gibibytes, 1, "resident, at the most")
        _, processor, gibibytes = report(setup, tenfold(setup, records), "text")
        row("ten times the records, in processor time", processor / costs["text"][1], 10, f"{processor:.1f} s")
        row("ten times the records, in memory", gibibytes / costs["text"][2], 10, f"{gibibytes:.2f} GiB")
