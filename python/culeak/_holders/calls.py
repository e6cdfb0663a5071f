"""Calls that follow one another with no Python code between them.

Python code is never safe from the interpreter. Between any two instructions it may hand the GIL to another thread. It
may also start a collection, which runs the program's finalizers on the current thread: up to Python 3.11 at any new
tuple, list or frame, and from 3.12 at the next instruction, even if it was another thread that made it due.

So what must not be interrupted is prepared beforehand, as iterators that each call a C function when they are advanced.
Running them takes no instruction and makes no object that the collector counts. A result is passed on through a list,
which a later call reads only when its turn comes:

    was = []
    run([call(gc.get_threshold, into=was), call(gc.set_threshold, 0), starmap(gc.set_threshold, was)])
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, starmap
from typing import Any, Callable

Call = Iterator[object]

exhaust = deque[object](maxlen=0).extend


def call(function: Callable[..., object], *arguments: object, into: list[Any] | None = None) -> Call:
    results = starmap(function, [arguments])
    return results if into is None else map(into.append, results)


def run(calls: Iterable[Call]) -> None:
    exhaust(chain.from_iterable(calls))
