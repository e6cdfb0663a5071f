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
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from figures import Estimate, duration, row
from workers import Command, Teams, Variables, Worker, core_pairs

HERE = Path(__file__).resolve().parent
TURNS_IN_A_GROUP = 7

Timer = Callable[[], float]
Turn = dict[str, float]
Groups = list[list[Turn]]
Player = TypeVar("Player")
Mapper = Callable[[Callable[[str], float], Sequence[str]], Iterable[float]]


@dataclass
class Timings:
    groups: Groups

    def median(self, name: str = "plain") -> float:
        return statistics.median(turn[name] for group in self.groups for turn in group)

    def added(self, name: str = "culeak") -> Estimate:
        """What a variant took more than the plain one in the same turn."""
        return Estimate.of([[turn[name] - turn["plain"] for turn in group] for group in self.groups])

    def share(self, name: str = "culeak") -> Estimate:
        return self.added(name) / self.median()


def take_turn(variants: Mapping[str, Timer], run_each: Mapper = map) -> Turn:
    """The order changes, so that no variant gains by it."""
    order = random.sample(list(variants), len(variants))
    return dict(zip(order, run_each(lambda name: variants[name](), order), strict=True))


@dataclass
class Bench:
    build_dir: Path
    folder: Path
    seconds: float
    copies: int
    tracks: int = 1

    @property
    def watched(self) -> dict[str, str]:
        """The default settings, but for where the record and the report go."""
        return {
            "LD_PRELOAD": str(self.build_dir / "libshim.so"),
            "CULEAK_DIR": str(self.folder),
            "CULEAK_REPORT": str(self.folder / "report.txt"),
        }

    def with_and_without(self, command: Command) -> dict[str, tuple[Command, Variables]]:
        return {"plain": (command, {}), "culeak": (command, self.watched)}

    def compile(self, compiler: str, source: str, *flags: str) -> Path:
        program = self.folder / Path(source).stem
        subprocess.run([compiler, "-O2", "-g", HERE / source, "-o", program, *flags], check=True)
        return program

    def scaled(self, share: float) -> Bench:
        """For work that needs less time than most, or more."""
        return replace(self, seconds=self.seconds * share)

    def side_by_side(self) -> Bench:
        """For work that never waits for the GPU, so that each pair of cores can take turns of its own at the same time."""
        return replace(self, tracks=min(len(core_pairs()), self.copies))

    def on_each_track(self, players: Sequence[Player], play: Callable[[Sequence[Player]], Groups]) -> Timings:
        with ThreadPoolExecutor(self.tracks) as pool:
            played = pool.map(play, [players[track :: self.tracks] for track in range(self.tracks)])
        return Timings([group for groups in played for group in groups])

    def rounds(self, fewest: int = 5) -> Iterator[int]:
        deadline = time.monotonic() + self.seconds
        return itertools.takewhile(lambda count: count < fewest or time.monotonic() < deadline, itertools.count())

    def alternate(self, variants: Mapping[str, Timer], run_each: Mapper = map) -> Timings:
        take_turn(variants, run_each)
        return Timings([[take_turn(variants, run_each)] for _ in self.rounds()])

    def switching(self, team: Sequence[Worker], work: str) -> Timings:
        """Inside one process, with the library on and off. It is precise, and blind to what the library costs when off."""

        def ask(worker: Worker, is_on: bool) -> float:
            worker.switch(is_on)
            return worker.ask(work)

        def play(workers: Sequence[Worker]) -> Groups:
            groups = []
            for _, worker in zip(self.rounds(), itertools.cycle(workers)):
                worker.ask(work)
                variants: dict[str, Timer] = {
                    "plain": partial(ask, worker, False),
                    "culeak": partial(ask, worker, True),
                }
                groups.append([take_turn(variants) for _ in range(TURNS_IN_A_GROUP)])
                worker.switch(True)
            return groups

        return self.on_each_track(team, play)

    def between(self, teams: Teams, work: str) -> Timings:
        """Between processes, which is what users get. Two copies of one program differ for as long as they live."""

        def ask_when_warm(worker: Worker) -> float:
            """The library's samples come by the clock, so a worker that mostly waits has far more of them for each step."""
            worker.ask(work)
            return statistics.median(worker.ask(work) for _ in range(3))

        def play(matches: Sequence[Mapping[str, Timer]]) -> Groups:
            rounds = [[take_turn(match) for match in matches] for _ in self.rounds(fewest=3)]
            return [list(turns) for turns in zip(*rounds)]

        matches: list[Mapping[str, Timer]] = [
            {name: partial(ask_when_warm, worker) for name, worker in zip(teams, workers)}
            for workers in zip(*teams.values())
        ]
        return self.on_each_track(matches, play)


def main(description: str | None, *parts: Callable[[Bench], None]) -> None:
    names = [part.__name__ for part in parts]
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build-dir", type=Path, default=HERE.parent.parent / "target/release")
    parser.add_argument("--seconds", type=float, default=20, help="for each comparison; four times halves the interval")
    parser.add_argument("--copies", type=int, default=12, help="processes of each variant")
    parser.add_argument("--only", choices=names, action="append")
    options = parser.parse_args()
    if not (options.build_dir / "libshim.so").exists():
        parser.error(f"there is no libshim.so in {options.build_dir}; run `cargo build --release`")
    for part in parts:
        if part.__name__ in (options.only or names):
            with tempfile.TemporaryDirectory() as folder:
                part(Bench(options.build_dir.resolve(), Path(folder), options.seconds, options.copies))


def whole_run(command: Command, variables: Variables) -> Timer:
    def run() -> float:
        started = time.perf_counter()
        subprocess.run(command, env={**os.environ, **variables}, check=True)
        return time.perf_counter() - started

    return run


def ratio_row(work: str, timings: Timings, peer: str, peers_seconds: float, target: float) -> None:
    ours = timings.added()
    details = f"plain {duration(timings.median())}, culeak adds {ours.seconds()}, {peer} {duration(peers_seconds)}"
    row(work, ours / peers_seconds, target, details)


def percent_row(work: str, switched: Timings, between: Timings, target: float) -> None:
    details = (
        f"plain {duration(switched.median())}, culeak adds {switched.added().seconds()};"
        f" between processes {between.share().percent()}"
    )
    row(f"{work}, in percent", switched.share() / 0.01, target, details)
