"""A worker that trains a small transformer. With --record, PyTorch's own recorder takes all stacks."""

import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch  # type: ignore[import-not-found]

if "--record" in sys.argv:
    torch.cuda.memory._record_memory_history(stacks="all", max_entries=100_000)
model = torch.nn.TransformerEncoder(torch.nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True), 6).cuda()
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(8, 64, 256, device="cuda")


def step() -> None:
    optimizer.zero_grad()
    model(batch).square().mean().backward()
    optimizer.step()


def seconds_each(work: Callable[[], object], times: int) -> float:
    work()
    torch.cuda.synchronize()
    started = time.perf_counter()
    for _ in range(times):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - started) / times


WORK: dict[str, Callable[[], float]] = {
    "step": lambda: seconds_each(step, 5),
    "empty": lambda: seconds_each(lambda: torch.empty(1024, device="cuda"), 2000),
    "resident": lambda: int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize(),
}
for line in sys.stdin:
    print(WORK[line.strip()](), flush=True)
