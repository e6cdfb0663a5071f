"""Times variants of a program in alternating turns. Whole runs differ by more than the library adds."""

from __future__ import annotations

import argparse
import itertools
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent

Command = Sequence[str | Path]
Variables = Mapping[str, str]
Timings = dict[str, list[float]]
Mapper = Callable[[Callable[[str], float], Sequence[str]], Iterator[float]]


@dataclass
class Bench:
    build_dir: Path
    folder: Path
    turns: int

    @property
    def watched(self) -> dict[str, str]:
        """The default settings, but for where the record and the report go."""
        return {
            "LD_PRELOAD": str(self.build_dir / "libshim.so"),
            "CULEAK_DIR": str(self.folder),
            "CULEAK_REPORT": str(self.folder / "report.txt"),
        }

    def compile(self, compiler: str, source: str, *flags: str) -> Path:
        program = self.folder / Path(source).stem
        subprocess.run([compiler, "-O2", "-g", HERE / source, "-o", program, *flags], check=True)
        return program

    def alternate(
        self, variants: Mapping[str, Callable[[], float]], turns: int | None = None, run_each: Mapper = map
    ) -> Timings:
        """Each variant's time in each turn. The first turn warms up, and the order changes so that none gains by it."""
        timings: Timings = {name: [] for name in variants}
        for _ in range((turns or self.turns) + 1):
            order = random.sample(list(variants), len(variants))
            for name, seconds in zip(order, run_each(lambda name: variants[name](), order)):
                timings[name].append(seconds)
        return {name: times[1:] for name, times in timings.items()}

    def ask_each(self, workers: Mapping[str, Worker], work: str, turns: int | None = None) -> Timings:
        return self.alternate({name: worker.asker(work) for name, worker in workers.items()}, turns)


class Worker:
    """Processes that do the work named on each line of their input, and print one number for it.

    Two copies of a program differ by a few percent for as long as they live, so several take the requests in turn.
    """

    def __init__(self, processes: Sequence[subprocess.Popen[str]]) -> None:
        self.processes = itertools.cycle(processes)

    def ask(self, work: str) -> float:
        process = next(self.processes)
        assert process.stdin and process.stdout
        print(work, file=process.stdin, flush=True)
        for line in process.stdout:
            if not line.startswith("="):  # compute-sanitizer's own
                return float(line)
        raise SystemExit(f"{process.args!r} ended early")

    def asker(self, work: str) -> Callable[[], float]:
        return lambda: self.ask(work)


@contextmanager
def start(variants: Mapping[str, tuple[Command, Variables]], copies: int = 1) -> Iterator[dict[str, Worker]]:
    with ExitStack() as stack:

        def spawn(command: Command, variables: Variables) -> subprocess.Popen[str]:
            pipe, env = subprocess.PIPE, {**os.environ, **variables}
            return stack.enter_context(subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True))

        yield {name: Worker([spawn(*variant) for _ in range(copies)]) for name, variant in variants.items()}


@contextmanager
def bench(description: str | None) -> Iterator[Bench]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build-dir", type=Path, default=HERE.parent.parent / "target/release")
    parser.add_argument("--turns", type=int, default=60)
    options = parser.parse_args()
    if not (options.build_dir / "libshim.so").exists():
        parser.error(f"there is no libshim.so in {options.build_dir}; run `cargo build --release`")
    with tempfile.TemporaryDirectory() as folder:
        yield Bench(options.build_dir.resolve(), Path(folder), options.turns)


def whole_run(command: Command, variables: Variables) -> Callable[[], float]:
    def run() -> float:
        started = time.perf_counter()
        subprocess.run(command, env={**os.environ, **variables}, check=True)
        return time.perf_counter() - started

    return run


def median(timings: Timings, name: str) -> float:
    return statistics.median(timings[name])


def added(timings: Timings, name: str) -> float:
    """The median of what a variant took more than the plain one in the same turn."""
    return statistics.median(other - plain for other, plain in zip(timings[name], timings["plain"], strict=True))


def duration(seconds: float) -> str:
    scale, unit = next(
        (pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if abs(seconds) >= pair[0]), (1e-9, "ns")
    )
    return f"{seconds / scale:.3g} {unit}"


def row(work: str, figure: float, target: float, details: str) -> None:
    print(f"{'ok  ' if figure <= target else 'MISS'} {work}: {figure:.3g} (target {target:.3g}); {details}", flush=True)


def added_row(work: str, timings: Timings, peer: str, peers_seconds: float, target: float) -> None:
    ours = added(timings, "culeak")
    details = (
        f"plain {duration(median(timings, 'plain'))}, culeak adds {duration(ours)}, {peer} {duration(peers_seconds)},"
        f" a second plain process adds {duration(added(timings, 'noise'))}"
    )
    row(work, ours / peers_seconds, target, details)
