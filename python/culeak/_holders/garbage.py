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
from .roots import Root

SECONDS_PER_OBJECT = 1e-6
CYCLE = "a cycle that awaits the collector"


def find_garbage(deadline: float) -> list[object] | None:
    """`None` if there is no time for it. The loops are all in C, since a process has a million objects."""
    objects = gc.get_objects()
    if time.monotonic() + len(objects) * SECONDS_PER_OBJECT > deadline:
        return None
    # Nothing else refers to this one, so its count is what the counting itself adds.
    objects.append([])
    counts = list(map(sys.getrefcount, objects))
    inner = Counter(map(id, gc.get_referents(*objects)))
    outer = map(sub, counts, map(inner.get, map(id, objects), repeat(0)))
    reached = list(compress(objects, map(gt, outer, repeat(counts[-1]))))
    unreached = dict(zip(map(id, objects), objects[:-1]))
    while reached:
        if time.monotonic() > deadline:
            return None
        known = unreached.keys() & set(map(id, reached))
        reached = gc.get_referents(*map(unreached.pop, known))
    return list(unreached.values())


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
