"""Finds what the collector would free, and frees none of it."""

from __future__ import annotations

import gc
import sys
import time
from collections import Counter
from collections.abc import Iterable
from itertools import compress, repeat
from operator import gt, sub
from typing import Any

from .kinds import Kind, Kinds, name_of, package_of
from .referents import referents_of
from .roots import Root

SECONDS_PER_BLOCK = 6e-7
AT_ONCE = 20_000
CYCLE = "a cycle that awaits the collector"


def find_garbage(deadline: float) -> list[object] | None:
    """`None` if there is no time for it. The inner loops are all in C, since a process has a million objects."""
    if time.monotonic() + sys.getallocatedblocks() * SECONDS_PER_BLOCK > deadline:
        return None
    # A counter's first use changes a cache, and nothing may change between the two counts below.
    inner = Counter(_referents([]))
    objects = gc.get_objects()
    # Nothing else refers to this one, so its count is what the counting itself adds.
    objects.append([])
    counts = list(map(sys.getrefcount, objects))
    # Made only now, or it would be among the objects, and reach them all.
    unreached: dict[int, object] = {}
    for start in range(0, len(objects), AT_ONCE):
        if time.monotonic() > deadline:
            return None
        some = objects[start : start + AT_ONCE]
        inner.update(_referents(some))
        unreached.update(zip(map(id, some), some))
    outer = map(sub, counts, map(inner.get, unreached, repeat(0)))
    reached = list(compress(unreached, map(gt, outer, repeat(counts[-1]))))
    while reached:
        if time.monotonic() > deadline:
            return None
        known = unreached.keys() & reached[-AT_ONCE:]
        reached[-AT_ONCE:] = _referents(map(unreached.pop, known))
    return list(unreached.values())[:-1]


def _referents(objects: Iterable[object]) -> Iterable[int]:
    return map(id, filter(gc.is_tracked, referents_of(*objects)))


def garbage_roots(garbage: Iterable[Any], kinds: Kinds) -> tuple[list[Root], list[Root]]:
    """A class's or a frame's name says more than `dict` or `Tensor`, so those that have one go first."""
    named, others = [], []
    for value in garbage:
        kind, cls = kinds.of(value), type(value)
        if kind is Kind.FRAME:
            named.append(Root(CYCLE, {"": value}))
        elif kind is Kind.OTHER and package_of(cls) not in ("", "builtins", "collections"):
            named.append(Root(CYCLE, {f", through {name_of(cls)}": value}))
        elif kind is Kind.FUNCTION:
            named.append(Root(CYCLE, {f", through {value.__name__}": value}))
        else:
            others.append(Root(CYCLE, {"": value}))
    return named, others
