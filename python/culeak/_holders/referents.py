"""What objects refer to, a batch at a time.

`gc.get_referents` lists all at once: for a list of 60 million items that is a copy of 460 MiB, with no look at the
clock. So an object's size is found first. A long built-in container is then read through its iterator. A class written
in C may be a container too, without saying so. Its referents are counted by its `tp_traverse`, which can be told to
stop, and an object with too many is passed over.
"""

from __future__ import annotations

import builtins
import ctypes
import functools
import gc
import sys
import types
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, Callable

from .classes import native_base, traverse_function

BATCH = 20_000
MOST_NATIVE_REFERENTS = 200_000
ONLY_LISTED = min(map(sys.getrefcount, [object()]))

CONTAINERS: tuple[Any, ...] = (list, tuple, dict, set, frozenset, deque)
# The interpreter's other classes have a few fields each.
FIXED = {id(cls) for cls in (*vars(builtins).values(), *vars(types).values(), weakref.ref) if type(cls) is type}

Visit = ctypes.PYFUNCTYPE(ctypes.c_int)
Traverse = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, Visit, ctypes.c_void_p)


def referents_of(*parents: object) -> list[Any]:
    """Less what another thread is in the middle of freeing.

    Cython's code, for one, frees a field's old value before it writes the new one, and may give up the GIL there.
    """
    referents = gc.get_referents(*parents)
    while referents and min(map(sys.getrefcount, referents)) == ONLY_LISTED:
        position = list(map(sys.getrefcount, referents)).index(ONLY_LISTED)
        # Merely letting go of it would free it a second time.
        count = ctypes.c_ssize_t.from_address(id(referents[position]))
        count.value += 1
        del referents[position]
        count.value -= 1
    return referents


def in_batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    iterator = iter(items)
    while batch := list(islice(iterator, BATCH)):
        yield batch


def long_referents(value: Any, size: int) -> Iterator[list[Any]]:
    """Of an object whose size is over `BATCH`. A container gives its items, and not its attributes."""
    base = _container_base(type(value))
    if base is dict:
        yield from in_batches(chain(dict.values(value), dict.keys(value)))
    elif base is not None:
        yield from in_batches(base.__iter__(value))
    elif size <= MOST_NATIVE_REFERENTS:
        yield from in_batches(referents_of(value))


class Sizes:
    """About how many items objects have, beside their fields."""

    def __init__(self) -> None:
        self._measures: dict[int, Callable[[Any], int]] = {}

    def of(self, value: object) -> int:
        try:
            return self._measures[id(type(value))](value)
        except KeyError:
            self._measures[id(type(value))] = _measure_for(type(value))
            return self.of(value)


def _container_base(cls: type) -> Any:
    return next((base for base in CONTAINERS if issubclass(cls, base)), None)


def _measure_for(cls: type) -> Callable[[Any], int]:
    if (base := _container_base(cls)) is not None:
        length: Callable[[Any], int] = base.__len__
        return length
    base = native_base(cls)
    traverse = traverse_function(base)
    if id(base) in FIXED or traverse is None:
        return lambda _: 0
    return functools.partial(_counter().count, Traverse(traverse))


class ReferentCounter:
    """Each referent takes an answer off a stack: 0 to go on, or 1 to stop. No Python code runs inside a traversal."""

    def __init__(self) -> None:
        # A class may take several answers before it heeds one.
        self._full = bytes([1] * BATCH) + bytes(MOST_NATIVE_REFERENTS)
        self._answers = bytearray(self._full)
        self._visit = Visit(self._answers.pop)

    def count(self, traverse: Callable[..., int], value: object) -> int:
        if not gc.is_tracked(value):
            return 0
        self._answers += self._full[len(self._answers) :]
        traverse(id(value), self._visit, None)
        return len(self._full) - len(self._answers)


_counter = functools.cache(ReferentCounter)
