#!/usr/bin/env python3
"""Measures what the library costs on a GPU, beside its peers. Needs PyTorch, JAX, nvcc and compute-sanitizer."""

import statistics
import sys

from figures import row
from turns import HERE, Bench, main, percent_row, ratio_row, whole_run
from workers import start, warm_up


def pytorch(setup: Bench) -> None:
    with start(setup.with_and_without([sys.executable, HERE / "train.py"]), setup.copies) as teams:
        plain, watched = teams["plain"], teams["culeak"]
        warm_up(teams, "step", times=10)
        # Switching leaves the books incomplete, so it comes second.
        between = setup.side_by_side().between(teams, "step")
        rise = statistics.median(ours.ask("resident") - other.ask("resident") for ours, other in zip(watched, plain))
        percent_row("training step", setup.scaled(3).side_by_side().switching(watched, "step"), between, 1)
        row("MiB of memory for the training", rise / 2**20, 32, "resident, before the report")

        warm_up(teams, "generate")
        between = setup.scaled(1 / 2).between(teams, "generate")
        percent_row("a generated token", setup.scaled(1 / 2).switching(watched, "generate"), between, 1)

        warm_up(teams, "empty")
        tensors, steps = (
            setup.scaled(1 / 8).alternate(
                {"plain": plain[0].timer(work), "recorder": plain[0].timer(f"recorded {work}")}
            )
            for work in ("empty", "step")
        )
        switched = setup.scaled(1 / 8).switching(watched, "empty")
        ratio_row("torch.empty", switched, "PyTorch's recorder adds", tensors.added("recorder").value, 0.05)
        print(f"     PyTorch's recorder adds {steps.share('recorder').percent()} to the training step")


def jax(setup: Bench) -> None:
    with start(setup.with_and_without([sys.executable, HERE / "jax_step.py"]), setup.copies) as teams:
        warm_up(teams, "step", times=20)
        between = setup.between(teams, "step")
        percent_row("JAX step", setup.scaled(2).switching(teams["culeak"], "step"), between, 2)


def runtime(setup: Bench) -> None:
    command = [setup.compile("nvcc", "runtime.cu", "-arch=native")]
    with start(setup.with_and_without(command), setup.copies) as teams:
        warm_up(teams, "launch")
        between = setup.scaled(1 / 2).between(teams, "launch")
        percent_row("kernel launch", setup.scaled(1 / 2).switching(teams["culeak"], "launch"), between, 0.5)

        with start({"sanitizer": (["compute-sanitizer", "--leak-check", "full", *command], {})}) as peer:
            warm_up(peer, "allocate")
            timers = {"plain": teams["plain"][0].timer("allocate"), "sanitizer": peer["sanitizer"][0].timer("allocate")}
            peers_seconds = setup.scaled(1 / 16).alternate(timers).added("sanitizer").value
        pairs = setup.scaled(1 / 8).between(teams, "allocate")
        ratio_row("cudaMallocAsync and its free", pairs, "compute-sanitizer adds", peers_seconds, 0.02)


def short_program(setup: Bench) -> None:
    variants = setup.with_and_without([sys.executable, "-c", "import torch; torch.ones(1, device='cuda')"])
    runs = setup.alternate({name: whole_run(*variant) for name, variant in variants.items()})
    ratio_row("import torch, one tensor and exit", runs, "beside", runs.median(), 0.1)


if __name__ == "__main__":
    main(__doc__, pytorch, jax, runtime, short_program)
