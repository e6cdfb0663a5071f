"""Processes that stay alive between turns, and a switch for the library inside them."""

from __future__ import annotations

import itertools
import os
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

Command = Sequence[str | Path]
Variables = Mapping[str, str]

STOP_FLAG = "shim::guest::stop::HAS_STOPPED"


class Worker:
    """Does the work named on each line of its input, and prints one number for it."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def ask(self, work: str) -> float:
        self.send(work)
        return self.answer()

    def timer(self, work: str) -> Callable[[], float]:
        return lambda: self.ask(work)

    def send(self, work: str) -> None:
        print(work, file=self.process.stdin, flush=True)

    def answer(self) -> float:
        assert self.process.stdout
        for line in self.process.stdout:
            if not line.startswith("="):  # compute-sanitizer's own
                return float(line)
        raise SystemExit(f"{self.process.args!r} ended early")

    def keep_to(self, cores: set[int]) -> None:
        for thread in Path(f"/proc/{self.process.pid}/task").iterdir():
            os.sched_setaffinity(int(thread.name), cores)

    def switch(self, is_on: bool) -> None:
        """Writes the flag that the library sets after a fault of its own, from when its hooks only forward."""
        with open(f"/proc/{self.process.pid}/mem", "r+b", buffering=0) as memory:
            os.pwrite(memory.fileno(), bytes([not is_on]), self.stop_flag)

    @cached_property
    def stop_flag(self) -> int:
        mappings = Path(f"/proc/{self.process.pid}/maps").read_text().splitlines()
        first = next(line for line in mappings if line.endswith("/libshim.so"))
        symbols = subprocess.check_output(["nm", "--demangle", first.split(maxsplit=5)[5]], text=True).splitlines()
        offset = next((line.split()[0] for line in symbols if line.endswith(STOP_FLAG)), None)
        if offset is None:
            raise SystemExit(f"libshim.so has no symbol {STOP_FLAG}; use one that has not been stripped")
        return int(first.split("-")[0], 16) + int(offset, 16)


Teams = Mapping[str, Sequence[Worker]]


@contextmanager
def start(variants: Mapping[str, tuple[Command, Variables]], copies: int = 1) -> Iterator[Teams]:
    with ExitStack() as stack:

        def spawn(command: Command, variables: Variables) -> Worker:
            pipe, env = subprocess.PIPE, {**os.environ, **variables}
            return Worker(stack.enter_context(subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True)))

        teams = {name: [spawn(*variant) for _ in range(copies)] for name, variant in variants.items()}
        try:
            yield teams
        finally:
            # All at once, since each takes seconds to end.
            for worker in everyone(teams):
                assert worker.process.stdin
                worker.process.stdin.close()


def everyone(teams: Teams) -> list[Worker]:
    return [worker for team in teams.values() for worker in team]


def core_pairs() -> list[set[int]]:
    """A worker needs two, for PyTorch's backward pass has a thread of its own. Every other core is left to its neighbour."""
    cores = sorted(os.sched_getaffinity(0))
    return [set(cores[first : first + 4 : 2]) for first in range(0, len(cores) - 3, 4)] or [set(cores)]


def warm_up(teams: Teams, work: str, times: int = 3) -> None:
    """Afterwards the workers of a match share two cores: some of what sets one process apart is where the kernel put it."""
    workers = everyone(teams)
    for _ in range(times):
        for worker in workers:
            worker.send(work)
        for worker in workers:
            worker.answer()
    for team in teams.values():
        for worker, cores in zip(team, itertools.cycle(core_pairs())):
            worker.keep_to(cores)
