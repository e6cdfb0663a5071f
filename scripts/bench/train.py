"""A worker that runs small transformers. Before its work, "recorded" turns on PyTorch's recorder, with all stacks."""

import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch  # type: ignore[import-not-found]

WIDTH, HEADS, TOKENS = 256, 4, 8

model = torch.nn.TransformerEncoder(torch.nn.TransformerEncoderLayer(WIDTH, HEADS, 1024, batch_first=True), 6).cuda()
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(8, 64, WIDTH, device="cuda")
embedding = torch.randn(1000, WIDTH, device="cuda")


def step() -> None:
    """It frees all that it makes, so that the books stay right when the library is switched between steps."""
    model(batch).square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()


def generate() -> None:
    """Greedily, with the same layers as a decoder, and a cache of keys and values that lengthens."""
    functional = torch.nn.functional
    with torch.no_grad():
        caches, token = [batch.new_zeros(2, 1, HEADS, 0, WIDTH // HEADS) for _ in model.layers], 0
        for _ in range(TOKENS):
            hidden = embedding[token].view(1, 1, WIDTH)
            for number, layer in enumerate(model.layers):
                projected = functional.linear(layer.norm1(hidden), layer.self_attn.in_proj_weight)
                projected = projected.view(3, 1, HEADS, 1, -1)
                caches[number] = torch.cat([caches[number], projected[1:]], dim=3)
                attended = functional.scaled_dot_product_attention(projected[0], *caches[number])
                hidden = hidden + layer.self_attn.out_proj(attended.reshape(1, 1, WIDTH))
                hidden = hidden + layer.linear2(layer.linear1(layer.norm2(hidden)).relu())
            token = functional.linear(hidden, embedding).argmax().item()


def seconds_each(work: Callable[[], object], times: int = 1) -> float:
    """The GPU keeps up with such small kernels. Waiting for the last of them would only time the other workers' turns there."""
    started = time.perf_counter()
    for _ in range(times):
        work()
    seconds = time.perf_counter() - started
    torch.cuda.synchronize()
    return seconds / times


def recorded(work: str) -> float:
    torch.cuda.memory._record_memory_history(stacks="all", max_entries=100_000)
    seconds = WORK[work]()
    torch.cuda.memory._record_memory_history(enabled=None)
    return seconds


WORK: dict[str, Callable[[], float]] = {
    "step": lambda: seconds_each(step),
    "generate": lambda: seconds_each(generate) / TOKENS,
    "empty": lambda: seconds_each(lambda: torch.empty(1024, device="cuda"), 1000),
    "resident": lambda: int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize(),
}
for line in sys.stdin:
    *how, work = line.split()
    print(recorded(work) if how == ["recorded"] else WORK[work](), flush=True)
