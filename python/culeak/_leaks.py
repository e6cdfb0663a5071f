"""Leaks as the user reads them, with their lines and holders."""

from __future__ import annotations

import json
import linecache
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _library
from ._holders import name_holders
from ._places import is_in_package, is_users
from ._stretch import Row, Stretch

Json = dict[str, Any]

MEMORY = {"device", "managed", "pinned", "array", "block"}
# PyTorch keeps a block for each pair of a cuBLAS handle and a stream.
WORKSPACE_MAKERS = ("at::cuda::getCurrentCUDABlas", "at::cuda::getCUDABlasLt", "at::cuda::getNewWorkspace")
CALLERS_SHOWN = 3
LEAKS_SHOWN = 10


@dataclass(frozen=True)
class Leak:
    """What one line made and the program kept."""

    kind: str
    api: str
    count: int
    bytes: int
    function: str | None
    file: str | None
    line: int | None
    holder: str | None
    callers: tuple[str, ...]
    """The user's lines that led there, innermost first."""
    noun: str = ""
    """What a report calls one of them, such as `tensor`."""

    def __str__(self) -> str:
        noun = self.noun or self.kind
        amount = f"{self.count:,} {noun}{'s' * (self.count != 1)}" + (f", {size_text(self.bytes)}" * (self.bytes > 0))
        lines = [f"{_place_text(self.file, self.line, self.function)}: {amount}"]
        if source := _source(self.file, self.line):
            lines.append(f"    {source}")
        lines += [f"  called from {caller}" for caller in self.callers]
        if self.kind in MEMORY:
            lines.append(f"  held by {self.holder}" if self.holder else "  holder unknown")
        return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)


def check_allowance(allow_bytes: object) -> None:
    if isinstance(allow_bytes, bool) or not isinstance(allow_bytes, (int, float)) or not allow_bytes >= 0:
        raise ValueError(f"allow_bytes={allow_bytes!r} is not understood: expected a number of bytes, such as 4096")


def exceeds(leaks: Sequence[Leak], allow_bytes: float) -> bool:
    return bool(leaks) and (allow_bytes == 0 or sum(leak.bytes for leak in leaks) > allow_bytes)


def find_leaks(stretch: Stretch, *, is_warm: bool, variables: Mapping[str, object] | None = None) -> list[Leak]:
    """`variables` are further places from which to look for a holder, by name."""
    rows = {row.address: row for row in stretch.surplus()}
    places: dict[object, list[tuple[Json, Row]]] = defaultdict(list)
    for site in json.loads(_library.live_since(stretch.mark)) if rows else ():
        if _is_programs(site, is_warm):
            place = (site["kind"], *_place(site).values())
            places[place] += [(site, row) for row in _rows_of(site, rows)]
    groups = [group for group in places.values() if group]
    memory = sorted(
        (row.address, row.size, number, 0)
        for number, group in enumerate(groups)
        for site, row in group
        if site["kind"] in MEMORY and row.address
    )
    holders = name_holders(_library.Table(*zip(*memory)), variables or {}) if memory else {}
    leaks = [_leak(group, holders.get(number)) for number, group in enumerate(groups)]
    return sorted(leaks, key=lambda leak: -leak.bytes)


def describe(headline: str, leaks: Sequence[Leak]) -> str:
    size, count = sum(leak.bytes for leak in leaks), sum(leak.count for leak in leaks)
    amount = f"{size_text(size)} of GPU memory" if size else f"{count:,} CUDA object{'s' * (count != 1)}"
    rest = [f"and {len(leaks) - LEAKS_SHOWN:,} more lines"] * (len(leaks) > LEAKS_SHOWN)
    return "\n\n".join([headline.format(amount), *map(str, leaks[:LEAKS_SHOWN]), *rest])


def size_text(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 3)
    return f"{size / 1024**power:,.1f}".removesuffix(".0") + " " + ("B", "KiB", "MiB", "GiB")[power]


def _is_programs(site: Json, is_warm: bool) -> bool:
    """Without a warm-up, the plans, handles and streams that a framework makes may be its one-time state."""
    inner = site["stack"][: site["place"]]
    files = (frame["module"] or frame["file"] or "" for frame in inner)
    is_frameworks = any(is_in_package(file) or "/libtorch" in file for file in files)
    is_workspace = any((frame["function"] or "").startswith(WORKSPACE_MAKERS) for frame in inner)
    return site["role"] == "program" and not is_workspace and (is_warm or site["kind"] in MEMORY or not is_frameworks)


def _rows_of(site: Json, rows: Mapping[int, Row]) -> list[Row]:
    if site["addresses"] or site["kind"] not in MEMORY or 0 not in rows:
        return [rows[address] for address in site["addresses"] if address in rows]
    return [Row(0, site["live_bytes"] // site["live_count"], 0)] * int(site["live_count"])


def _place(site: Json) -> Json:
    frame = {} if site["place"] is None else site["stack"][site["place"]]
    return {field: frame.get(field) for field in ("file", "line", "function")}


def _source(file: str | None, line: int | None) -> str:
    """A notebook's cells are in no file, but `linecache` has them. A leak may have been sent to a process without the library."""
    if not (file and line and _library.is_loaded()):
        return ""
    return _library.quote_line(file, "".join(linecache.getlines(file)[:line]), line).strip()


def _place_text(file: str | None, line: int | None, function: str | None) -> str:
    place = f"{file}:{line}" if file and line else file
    return " in ".join(filter(None, [place, function])) or "an unknown place"


def _leak(group: Sequence[tuple[Json, Row]], holder: str | None) -> Leak:
    site = max(group, key=lambda member: member[1].size)[0]
    outer = [frame for frame in site["stack"][(site["place"] or 0) + 1 :] if frame["language"] == "python"]
    callers = [frame for frame in outer if is_users(frame["file"]) and not _is_launcher(frame["file"])]
    return Leak(
        kind=site["kind"],
        api=site["api"],
        noun=site["noun"],
        count=len(group),
        bytes=sum(row.size for _, row in group),
        holder=holder,
        callers=tuple(_place_text(at["file"], at["line"], at["function"]) for at in callers[:CALLERS_SHOWN]),
        **_place(site),
    )


def _is_launcher(file: str) -> bool:
    """Such as `bin/pytest`, and the text with which pytest-xdist starts a worker."""
    return file == "<string>" or file.startswith(f"{sys.prefix}/bin/")
