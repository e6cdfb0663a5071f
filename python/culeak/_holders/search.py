"""The breadth-first search from the program's variables to its GPU memory."""

from __future__ import annotations

import time
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._library import Table
from . import pytorch
from .frames import frames_of, local_variables, running_frames
from .garbage import find_garbage, garbage_roots
from .kinds import INTERFACE, Kind, Kinds, attributes_of
from .referents import referents_of
from .roots import Root, frame_roots, is_users_module, last_exception_root, module_roots

# A longer container is more likely a data set than a holder, so it waits its turn.
LONG = 20_000
# Further down, as along a linked list, the way is not remembered.
DEEPEST = 48
CHECK_EVERY = 512
BUFFERS = (Kind.DICT, Kind.TENSOR, Kind.CUPY_ARRAY, Kind.DEVICE_ARRAY)


class Effort(NamedTuple):
    """The short ways are the plain ones from the user's variables. All others are long."""

    short_seconds: float
    long_seconds: float
    least_lacking: int
    """How many of a site's objects must be unaccounted for, for the long ways to be tried."""

    @property
    def seconds(self) -> float:
        return self.short_seconds + self.long_seconds


class OutOfTime(Exception):
    pass


class Search:
    def __init__(self, table: Table, effort: Effort) -> None:
        self._effort, self._deadline = effort, time.monotonic() + effort.short_seconds
        self.turned: float | None = None
        """When it took to the long ways."""
        self.kinds = Kinds()
        self.found: dict[int, object] = {}
        """The nearest object that points into each row of the table."""
        self.counts, self.sizes = Counter(table.sites), Counter[int]()
        for site, size in zip(table.sites, table.sizes):
            self.sizes[site] += size
        self._table = table
        self._torch = pytorch.Reader()
        self._parents: dict[int, object] = {}
        # An id means something only while its object lives.
        self._seen: list[object] = []
        self._tensors: deque[object] = deque()
        self._waiting: dict[Kind, list[Any]] = {kind: [] for kind in Kind}

    def run(self, roots: Sequence[Root]) -> bool:
        """Returns whether it looked everywhere that it meant to."""
        try:
            for start in self._rounds(roots):
                self._explore(start)
                if not self._lacks():
                    break
                self.turned = self.turned or time.monotonic()
                self._deadline = self.turned + self._effort.long_seconds
                self._check_time()
        except (OutOfTime, pytorch.BackwardBegun):
            return False
        return True

    def trail(self, leaf: object) -> list[object]:
        """From a root to the leaf."""
        trail = [leaf]
        while id(trail[-1]) in self._parents:
            trail.append(self._parents[id(trail[-1])])
        return trail[::-1]

    def _rounds(self, roots: Sequence[Root]) -> Iterator[Sequence[object]]:
        """The plainest ways first, so that a graph, a traceback or a cycle is named only for what nothing else holds."""
        frames = running_frames()
        yield [*module_roots(of_user=True), *frame_roots(frames, of_user=True), *roots, last_exception_root()]
        yield from self._detours(Kind.SEQUENCE, Kind.GRAPH_NODE, Kind.TRACEBACK, Kind.GRAPH_NODE)
        yield frame_roots(frames, of_user=False)
        yield from self._detours(Kind.SEQUENCE, Kind.TRACEBACK, Kind.GRAPH_NODE)
        garbage = find_garbage(self._deadline)
        for start in garbage_roots(garbage, self.kinds) if garbage else ():
            yield start
            yield from self._detours(Kind.SEQUENCE, Kind.TRACEBACK, Kind.GRAPH_NODE)
        yield module_roots(of_user=False)
        yield from self._detours(Kind.CLASS, Kind.SEQUENCE, Kind.TRACEBACK, Kind.GRAPH_NODE)
        if garbage is None:
            raise OutOfTime

    def _detours(self, *kinds: Kind) -> Iterator[Sequence[object]]:
        """What has been put off. It may lead to more of its kind."""
        for kind in kinds:
            while waiting := self._take_waiting(kind):
                if kind is Kind.SEQUENCE:
                    # The shortest first, and each to its end, so that a data set does not use up a holder's time.
                    yield from ([one] for one in sorted(waiting, key=len))
                else:
                    yield waiting

    def _take_waiting(self, kind: Kind) -> list[Any]:
        while kind is Kind.GRAPH_NODE and self._tensors:
            self._check_time()
            tensor = self._tensors.popleft()
            self._reach(tensor, [self._torch.graph(tensor)], [], None)
        waiting, self._waiting[kind] = self._waiting[kind], []
        return waiting

    def _lacks(self) -> bool:
        """Whether some site still has most of its objects unaccounted for, and enough of them to matter."""
        lacking = self.counts - Counter(map(self._table.sites.__getitem__, self.found))
        return any(count >= max(self.counts[site] / 2, self._effort.least_lacking) for site, count in lacking.items())

    def _explore(self, level: Sequence[object]) -> None:
        self._seen += level
        within = self.kinds.of(level[0]) if level else None
        depth = 0
        while level and len(self.found) < len(self._table.sites):
            following: list[object] = []
            for number, value in enumerate(level):
                if number % CHECK_EVERY == 0:
                    self._check_time()
                parent = value if depth < DEEPEST else self._parents[id(value)]
                self._reach(parent, self._children(value), following, within)
            level, depth = following, depth + 1

    def _reach(self, parent: object, children: Sequence[Any], following: list[object], within: Kind | None) -> None:
        """`within` is the kind that this round has taken up, and so no longer puts off."""
        known, parents, dead_end = self.kinds.known, self._parents, Kind.DEAD_END
        for number, child in enumerate(children, 1):
            if number % LONG == 0:
                self._check_time()
            kind = known.get(id(type(child))) or self.kinds.of(child)
            if kind is dead_end or id(child) in parents:
                continue
            parents[id(child)] = parent
            self._seen.append(child)
            if kind is not within and (queue := self._queue_for(child, kind)):
                self._waiting[queue].append(child)
            else:
                following.append(child)
            if kind in BUFFERS:
                self._locate(child, kind)

    def _queue_for(self, value: Any, kind: Kind) -> Kind | None:
        if kind is Kind.SEQUENCE or kind is Kind.DICT:
            return Kind.SEQUENCE if len(value) > LONG else None
        if kind is Kind.CLASS:
            return None if is_users_module(attributes_of(value).get("__module__", "builtins")) else kind
        return kind if kind is Kind.GRAPH_NODE or kind is Kind.TRACEBACK else None

    def _children(self, value: Any) -> Sequence[object]:
        kind = self.kinds.of(value)
        if kind is Kind.ROOT:
            return list(value.variables.values())
        if kind is Kind.TRACEBACK:
            return frames_of(value)
        if kind is Kind.FRAME:
            return [*local_variables(value).values(), value.f_back]
        referents = referents_of(value)
        if kind is Kind.FUNCTION:
            outside = (id(value.__globals__), id(getattr(value, "__builtins__", None)))
            return [*(value.__closure__ or ()), *(one for one in referents if id(one) not in outside)]
        if kind is Kind.TENSOR:
            self._tensors.append(value)
            referents.append(self._torch.gradient(value))
        elif kind is Kind.GRAPH_NODE:
            referents += self._torch.beyond(value)
        return referents

    def _locate(self, value: Any, kind: Kind) -> None:
        try:
            if kind is Kind.TENSOR:
                address = self._torch.address(value)
            elif kind is Kind.CUPY_ARRAY:
                # Its interface would ask the driver for this thread's stream.
                address = value.data.ptr
            elif kind is Kind.DEVICE_ARRAY:
                address = getattr(value, INTERFACE)["data"][0]
            else:
                # An interface that an object keeps as a plain attribute.
                address = value["data"][0] if "typestr" in value else 0
            row = bisect_right(self._table.addresses, address) - 1
        except Exception:  # noqa: BLE001  It may be sparse, deleted or half made.
            return
        if address and row >= 0 and address < self._table.addresses[row] + self._table.sizes[row]:
            self.found.setdefault(row, value)

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise OutOfTime
