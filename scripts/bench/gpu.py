#!/usr/bin/env python3
"""Measures what the library costs on a GPU, beside its peers. Needs PyTorch, nvcc and compute-sanitizer."""

import sys

from turns import HERE, Bench, added, added_row, bench, median, row, start, whole_run


def pytorch(setup: Bench) -> None:
    command = [sys.executable, str(HERE / "train.py")]
    variants = {"plain": (command, {}), "noise": (command, {}), "culeak": (command, setup.watched)}
    with start({**variants, "recorder": ([*command, "--record"], {})}, copies=4) as workers:
        steps = setup.ask_each(workers, "step")
        added_row("training step", steps, "PyTorch's recorder adds", added(steps, "recorder"), 1 / 10)
        rise = workers["culeak"].ask("resident") - workers["plain"].ask("resident")
        row("MiB of memory for the training", rise / 2**20, 32, "resident, before the report")
        tensors = setup.ask_each(workers, "empty")
        added_row("torch.empty", tensors, "PyTorch's recorder adds", added(tensors, "recorder"), 1 / 4)


def runtime(setup: Bench) -> None:
    command = [str(setup.compile("nvcc", "runtime.cu", "-arch=native"))]
    variants = {"plain": (command, {}), "noise": (command, {}), "culeak": (command, setup.watched)}
    with start(
        {**variants, "sanitizer": (["compute-sanitizer", "--leak-check", "full", *command], {})}, copies=8
    ) as workers:
        pairs = setup.ask_each(workers, "allocate", setup.turns * 3)
        added_row("cudaMallocAsync and its free", pairs, "compute-sanitizer adds", added(pairs, "sanitizer"), 1 / 20)
        launches = setup.ask_each({name: workers[name] for name in variants}, "launch", setup.turns * 30)
        added_row("kernel launch", launches, "beside", median(launches, "plain"), 0.02)


def short_program(setup: Bench) -> None:
    command = [sys.executable, "-c", "import torch; torch.ones(1, device='cuda')"]
    variables = {"plain": {}, "noise": {}, "culeak": setup.watched}
    runs = setup.alternate({name: whole_run(command, given) for name, given in variables.items()}, setup.turns // 12)
    added_row("import torch, one tensor and exit", runs, "beside", median(runs, "plain"), 0.1)


if __name__ == "__main__":
    with bench(__doc__) as setup:
        pytorch(setup)
        runtime(setup)
        short_program(setup)
