#!/usr/bin/env python3
"""Measures `culeak report` on the records of many ranks. Needs a C compiler and no GPU."""

import os
import subprocess
import time
from pathlib import Path

from turns import Bench, Command, bench, row

RANKS = 8
RECORDS = 1024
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
        subprocess.run(
            [program], env={**variables, "RANK": str(rank), "LD_LIBRARY_PATH": str(setup.folder)}, check=True
        )
    return records


def report(setup: Bench, records: Path) -> tuple[float, float, float]:
    """The seconds of wall time and of processor time, and the most GiB resident."""
    command: Command = [setup.build_dir / "culeak", "report", records]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit("culeak report failed")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def multiply(records: Path, times: int) -> Path:
    """Each link is read and judged as a record of its own."""
    folder = records.with_name(f"{records.name}-{times}")
    folder.mkdir()
    for path in records.iterdir():
        for copy in range(times):
            (folder / f"{copy}-{path.name}").hardlink_to(path)
    return folder


if __name__ == "__main__":
    with bench(__doc__) as setup:
        records = multiply(record(setup), RECORDS // RANKS)
        seconds, processor, resident = report(setup, records)
        row(f"seconds for {RECORDS} records of {SITES} sites", seconds, 10, f"{processor:.1f} s of processor time")
        row("GiB for them", resident, 1, "resident, at the most")
        _, more_processor, more_resident = report(setup, multiply(records, 10))
        row("ten times the records, in processor time", more_processor / processor, 10, f"{more_processor:.1f} s")
        row("ten times the records, in memory", more_resident / resident, 10, f"{more_resident:.2f} GiB")
