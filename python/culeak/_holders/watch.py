"""When `--holders` searches: now and then on a thread of its own, and at exit.

None of the program's code may run on that thread, and any Python code could start a collection there, with the
program's finalizers. So the thread's body is not a Python function. It runs a queue of prepared `calls`:

    wait for growth ─▶ begin a pause ─▶ Watcher._take_turn ─▶ end the pause ─▶ wait for growth ─▶ …
                                        └─ the only Python code. It queues all up to its own next call
"""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
from collections import deque
from contextlib import suppress
from functools import partial
from itertools import chain

from .. import _library
from . import THOROUGH, record_holders, record_in_pause
from .calls import Call, call, exhaust
from .effort import Effort, now
from .pause import CAN_PAUSE_OTHERS, Pause
from .roots import uncaught_exception_roots

OPENING_SECONDS = 0.05
# Fewer objects than 8 make no growth, and are mostly on their way through an expression.
MOST_EFFORT = Effort(short_seconds=0.5, long_seconds=1.5, least_lacking=8)
EXIT_EFFORT = MOST_EFFORT._replace(short_seconds=1.5, long_seconds=2.0)

END = None

# It ignores its argument, since passing that on would make a tuple.
Body = ctypes.CFUNCTYPE(ctypes.c_void_p)


def watch_holders() -> None:
    if not _library.is_loaded():
        return
    watcher = Watcher()
    body = Body(watcher.body)
    # Never freed, in case the program clears its exit handlers.
    _library.function("Py_IncRef", None, ctypes.py_object)(body)
    if _library.function("culeak_py_watch", ctypes.c_bool, Body)(body):
        os.register_at_fork(after_in_child=watcher.start_over)
        atexit.register(finish)


def finish() -> None:
    _library.function("culeak_py_end_watch", None, is_slow=True)()
    with suppress(Exception):
        if _library.kept().sites:
            roots = uncaught_exception_roots()
            record_holders(THOROUGH if roots else EXIT_EFFORT, roots)


class Savings:
    """A share of the run's time. Overdrawing it puts off the next use."""

    def __init__(self, share: float, most_seconds: float) -> None:
        self._share, self._most_seconds = share, most_seconds
        self._seconds, self._counted = OPENING_SECONDS, now()

    def balance(self) -> float:
        counted = now()
        self._seconds = min(self._seconds + (counted - self._counted) * self._share, self._most_seconds)
        self._counted = counted
        return self._seconds

    def spend(self, seconds: float) -> None:
        self._seconds -= seconds

    def seconds_to_recover(self) -> float:
        return -self.balance() / self._share


class Watcher:
    def __init__(self) -> None:
        # Apart, so that neither a model's many sites nor a hopeless one can starve the other kind of search.
        self._short = Savings(0.015, MOST_EFFORT.short_seconds)
        self._long = Savings(0.01, MOST_EFFORT.long_seconds)
        self._queue: deque[Call | None] = deque()
        self.body = partial(exhaust, chain.from_iterable(iter(self._queue.popleft, END)))
        self.start_over()

    def start_over(self) -> None:
        """A forked child gets a new thread, which runs the same body."""
        self._queue.clear()
        self._queue += [*_stop_tracing(), *self._next_turn()] if CAN_PAUSE_OTHERS else [END]

    def _next_turn(self) -> list[Call]:
        pause = Pause(MOST_EFFORT.seconds, is_on_our_thread=True)
        is_due: list[bool] = []
        wait = call(_library.await_growth(), ctypes.c_double(self._short.seconds_to_recover()), into=is_due)
        return [wait, *pause.beginning(), call(self._take_turn, pause, is_due)]

    def _take_turn(self, pause: Pause, is_due: list[bool]) -> None:
        if is_due[0] and pause.should_try_again():
            self._queue += [*pause.attempt(), call(self._take_turn, pause, is_due)]
            return
        following: list[Call | None] = [END]
        # The program must not hear of a failure, and a holder may stay unknown.
        with suppress(Exception):
            if is_due[0]:
                self._search(pause)
                following = [*self._next_turn()]
        self._queue += [*pause.ending(), *following]

    def _search(self, pause: Pause) -> None:
        """If the pause has failed, the search is still due, and is tried again at the next poll."""
        long_seconds = 0.0
        short, long = max(self._short.balance(), OPENING_SECONDS), max(self._long.balance(), 0.0)
        if pause.has_succeeded():
            with suppress(Exception):
                long_seconds = record_in_pause(Effort(short, long, MOST_EFFORT.least_lacking), only_grown=True)
        # All else counts as short, because only that puts off the next search.
        long_seconds = min(long_seconds, long)
        self._long.spend(long_seconds)
        self._short.spend(now() - pause.began - long_seconds)


def _stop_tracing() -> list[Call]:
    """From Python 3.12 a debugger or a profiler can have its callbacks run on all threads, unless one is tracing."""
    if sys.version_info < (3, 12):
        return []
    state: list[int] = []
    return [
        call(_library.function("PyThreadState_Get", ctypes.c_void_p), into=state),
        map(_library.function("PyThreadState_EnterTracing", None, ctypes.c_void_p), state),
    ]
