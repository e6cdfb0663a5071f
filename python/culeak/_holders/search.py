"""The breadth-first search from the program's variables to its GPU memory.

It goes in rounds, each from its own starting points. A round puts off the detours that it meets, and later rounds take
them up. No step handles more than a batch of objects, and each looks at the clock and at the room that is left.
"""

from __future__ import annotations

import enum
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from sys import getrefcount
from typing import Any, NamedTuple

from .._library import Table
from . import pytorch
from .arrays import ArrayReader, stated_address
from .classes import attributes_of, native_method
from .effort import Effort, Exhausted, check_time, now
from .fields import attribute_values
from .frames import frames_of, local_variables, running_frames
from .garbage import cycle_root, find_garbage, is_named
from .kinds import Kind, Kinds
from .referents import BATCH, ONLY_LISTED, Sizes, in_batches, long_referents, referents_of
from .roots import Root, frame_roots, is_users_module, last_exception_root, module_roots
from .tally import Tally
from .tree import Tree, node_list

# Further down, as along a linked list, the way is not remembered.
DEEPEST = 48
BUFFERS = frozenset([Kind.DICT, Kind.TENSOR, Kind.DEVICE_ARRAY, Kind.CUDA_GRAPH])
# Once all is found, a round goes on for so many nodes, in case there is a second holder.
SECOND_LOOK = 3000
# Stands for the roots of the paths into garbage, which are made only for the paths that are named.
GARBAGE = Root({})


class Detour(enum.Enum):
    # One that is longer than a batch is more likely a data set than a holder.
    LONG_CONTAINER = enum.auto()
    GRAPH = enum.auto()
    TRACEBACK = enum.auto()
    LIBRARY_CLASS = enum.auto()


DETOURS = {Kind.GRAPH_NODE: Detour.GRAPH, Kind.TRACEBACK: Detour.TRACEBACK, Kind.CLASS: Detour.LIBRARY_CLASS}


class Round(NamedTuple):
    start: Sequence[int]
    within: Detour | None = None
    """The detour that this round has taken up, and so no longer puts off."""


class Search:
    """Call `tree.release` after it."""

    def __init__(self, table: Table, effort: Effort, began: float) -> None:
        self._effort, self._deadline = effort, began + effort.short_seconds
        self.turned: float | None = None
        """When it took to the long ways."""
        self._extent: str | None = None
        self.kinds, self.tree, self.tally = Kinds(), Tree(), Tally(table)
        self._sizes, self._torch, self._arrays = Sizes(), pytorch.Reader(), ArrayReader(self.tally.row_at)
        self.modules = node_list()
        self._tensors, self._library_objects = node_list(), node_list()
        self._waiting = {detour: node_list() for detour in Detour}

    def run(self, roots: Sequence[Root]) -> bool:
        """Returns whether it looked everywhere that it meant to."""
        try:
            self.tally.count_rows(self._deadline)
            for start, within in self._rounds(roots):
                self._explore(start, within)
                if not self.tally.lacks(self._effort.least_lacking):
                    break
                self.turned = self.turned or now()
                self._deadline = self.turned + self._effort.long_seconds
                check_time(self._deadline)
        except (Exhausted, pytorch.BackwardBegun):
            return False
        return True

    @property
    def extent(self) -> str | None:
        """How far it has looked, as the record's `Extent`."""
        return "without_saved_tensors" if self._extent and self._torch.has_missed_saved else self._extent

    def trail(self, node: int) -> list[object]:
        root, *rest = self.tree.trail(node)
        return [cycle_root(rest[0], self.kinds) if root is GARBAGE else root, *rest]

    def own_bytes(self, node: int) -> int | None:
        value = self.tree.objects[node]
        return self._torch.own_bytes(value) if self.kinds.of(value) is Kind.TENSOR else self._arrays.own_bytes(value)

    def _rounds(self, roots: Sequence[Root]) -> Iterator[Round]:
        """The plainest ways first, so that a graph, a traceback or a cycle is named only for what nothing else holds."""
        long, graph, traceback = Detour.LONG_CONTAINER, Detour.GRAPH, Detour.TRACEBACK
        frames = running_frames()
        self.tree.aside += frames
        yield self._from(module_roots(of_user=True), frame_roots(frames, of_user=True), roots, [last_exception_root()])
        yield from self._detours(long, graph, traceback, graph)
        yield self._from(frame_roots(frames, of_user=False))
        yield from self._detours(long, traceback, graph)
        self._extent = "own_variables"
        garbage = find_garbage(self._sizes, self._deadline)
        self.tree.aside += garbage or ()
        for wants_named in (True, False) if garbage else ():
            yield self._from_garbage(garbage or [], wants_named)
            yield from self._detours(long, traceback, graph)
        yield self._from(module_roots(of_user=False))
        yield from self._detours(Detour.LIBRARY_CLASS, long, traceback, graph)
        if garbage is None:
            raise Exhausted
        self._extent = "everything"

    def _from(self, *roots: Iterable[Root]) -> Round:
        start = node_list()
        # One namespace may be several modules', and a frame's too.
        seen: set[int] = set()
        for root in chain(*roots):
            if id(root.variables) in seen:
                continue
            seen.add(id(root.variables))
            start.append(self.tree.add_root(root))
            check_time(self._deadline)
        return Round(start)

    def _from_garbage(self, garbage: list[object], wants_named: bool) -> Round:
        root, start = self.tree.add_root(GARBAGE), node_list()
        for batch in in_batches(garbage):
            start.extend(self._reach(root, [one for one in batch if is_named(one, self.kinds) == wants_named]))
        return Round(start)

    def _detours(self, *detours: Detour) -> Iterator[Round]:
        """What has been put off. It may lead to more of its kind."""
        for detour in detours:
            while waiting := self._take_waiting(detour):
                if detour is Detour.LONG_CONTAINER:
                    # The shortest first, and each to its end, so that a data set does not use up a holder's time.
                    yield from (Round([node], detour) for node in sorted(waiting, key=self._size_at))
                else:
                    yield Round(waiting, detour)

    def _size_at(self, node: int) -> int:
        check_time(self._deadline)
        return self._sizes.of(self.tree.objects[node])

    def _take_waiting(self, detour: Detour) -> Sequence[int]:
        if detour is Detour.GRAPH:
            tensors, self._tensors = self._tensors, node_list()
            for node in tensors:
                self._waiting[detour].extend(self._reach_lent(node, [self._torch.graph(self.tree.objects[node])]))
        waiting, self._waiting[detour] = self._waiting[detour], node_list()
        return waiting

    def _explore(self, level: Sequence[int], within: Detour | None) -> None:
        """What a library's objects have comes last, so that an optimizer is not taken for the holder of the weights."""
        depth, last_node, opens_libraries = 0, None, False
        while level:
            following = node_list()
            for node in level:
                if not opens_libraries and self.kinds.of(self.tree.objects[node]) is Kind.LIBRARY_OBJECT:
                    self._library_objects.append(node)
                    continue
                for children in self._expand(node, node if depth < DEEPEST else self.tree.parents[node], within):
                    if not self.tally.missing:
                        last_node = last_node or len(self.tree.objects) + SECOND_LOOK
                        if len(self.tree.objects) > last_node:
                            return
                    following.extend(children)
            opens_libraries = not following and self.tally.missing > 0
            if opens_libraries:
                following, self._library_objects = self._library_objects, node_list()
            level, depth = following, depth + 1

    def _expand(self, node: int, parent: int, within: Detour | None) -> Iterable[range]:
        """Adds what the node's object refers to, as children of `parent`."""
        value: Any = self.tree.objects[node]
        kind, size = self.kinds.of(value), self._sizes.of(value)
        detour = Detour.LONG_CONTAINER if size > BATCH else _detour_of(value, kind) if kind in DETOURS else None
        if detour is not None and detour is not within:
            self._waiting[detour].append(node)
            check_time(self._deadline)
            return ()
        if size > BATCH:
            return (self._reach(parent, some) for some in chain([attribute_values(value)], long_referents(value, size)))
        if kind is Kind.ROOT:
            return (self._reach(parent, some) for some in in_batches(dict.values(value.variables)))
        children = [self._reach(parent, _children(value, kind))]
        if kind is Kind.TENSOR:
            self._tensors.append(node)
            children.append(self._reach_lent(parent, [self._torch.gradient(value)]))
        elif kind is Kind.GRAPH_NODE:
            children.append(self._reach_lent(parent, self._torch.beyond(value)))
        return children

    def _reach(self, parent: int, children: list[Any], unshared: int = ONLY_LISTED + 1) -> range:
        """Returns the new nodes. A child with no more references than `unshared` can be met only here."""
        objects, parents, shared = self.tree.objects, self.tree.parents, self.tree.shared
        known, dead_end, first = self.kinds.known, Kind.DEAD_END, len(objects)
        for references, child in zip(list(map(getrefcount, children)), children):
            kind = known.get(id(type(child))) or self.kinds.of(child)
            if kind is dead_end:
                continue
            if id(child) in shared:
                self.tree.meet_again(child, parent)
                continue
            if references > unshared:
                shared.add(id(child))
            objects.append(child)
            parents.append(parent)
            if kind in BUFFERS:
                self._locate(len(objects) - 1, child, kind)
            elif kind is Kind.MODULE:
                self.modules.append(len(objects) - 1)
        self.tree.check_room()
        check_time(self._deadline)
        return range(first, len(objects))

    def _reach_lent(self, parent: int, children: list[Any]) -> range:
        """Python does not count the references that C++ has to these."""
        first = len(self.tree.objects)
        try:
            return self._reach(parent, children, unshared=0)
        finally:
            self.tree.lent.extend(range(first, len(self.tree.objects)))

    def _locate(self, node: int, value: Any, kind: Kind) -> None:
        if kind is Kind.DICT:
            # An interface that an object keeps as a plain attribute.
            row = self.tally.row_at(address) if (address := stated_address(value)) else None
        else:
            check_time(self._deadline)
            try:
                if kind is Kind.CUDA_GRAPH:
                    row = self.tally.row_at(native_method(type(value), pytorch.GRAPH_HANDLE)(value))
                elif kind is Kind.TENSOR:
                    row = self.tally.row_at(self._torch.address(value))
                else:
                    row = self._arrays.row_of(value)
            except Exception:  # noqa: BLE001  It may be sparse, deleted or half made.
                return
        if row is not None:
            self.tally.add(row, node)


def _detour_of(value: Any, kind: Kind) -> Detour | None:
    is_users_class = kind is Kind.CLASS and is_users_module(attributes_of(value).get("__module__", "builtins"))
    return None if is_users_class else DETOURS[kind]


def _children(value: Any, kind: Kind) -> list[Any]:
    if kind is Kind.TRACEBACK:
        return frames_of(value)
    if kind is Kind.FRAME:
        return [*local_variables(value).values(), value.f_back]
    referents = referents_of(value)
    if kind is Kind.FUNCTION:
        outside = (id(value.__globals__), id(getattr(value, "__builtins__", None)))
        return [*(value.__closure__ or ()), *(one for one in referents if id(one) not in outside)]
    return referents
