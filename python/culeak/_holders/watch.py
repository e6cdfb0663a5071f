"""When `--holders` searches: now and then on a thread of its own, and at exit."""

from __future__ import annotations

import atexit
import ctypes
from contextlib import suppress
from time import monotonic

from .. import _library
from . import THOROUGH, record_holders
from .pause import CAN_PAUSE_OTHERS
from .roots import uncaught_exception_roots
from .search import Effort

OPENING_SECONDS = 0.05
# Fewer objects than 8 make no growth, and are mostly on their way through an expression.
MOST_EFFORT = Effort(short_seconds=0.5, long_seconds=1.5, least_lacking=8)
EXIT_EFFORT = MOST_EFFORT._replace(short_seconds=2.0, long_seconds=2.0)

Body = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)


def watch_holders() -> None:
    if not _library.is_loaded():
        return
    watcher = Watcher()
    body = Body(watcher.run)
    # Never freed, in case the program clears its exit handlers.
    _library.function("Py_IncRef", None, ctypes.py_object)(body)
    if _library.function("culeak_py_watch", ctypes.c_bool, Body)(body):
        atexit.register(watcher.finish)


class Savings:
    """A share of the run's time. Overdrawing it puts off the next use."""

    def __init__(self, share: float, most_seconds: float) -> None:
        self._share, self._most_seconds = share, most_seconds
        self._seconds, self._counted = OPENING_SECONDS, monotonic()

    def balance(self) -> float:
        now = monotonic()
        self._seconds = min(self._seconds + (now - self._counted) * self._share, self._most_seconds)
        self._counted = now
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

    def run(self, _: object) -> None:
        while CAN_PAUSE_OTHERS and _library.await_growth(self._short.seconds_to_recover()):
            began = monotonic()
            short, long = max(self._short.balance(), OPENING_SECONDS), max(self._long.balance(), 0.0)
            try:
                short, long = record_holders(Effort(short, long, MOST_EFFORT.least_lacking), only_grown=True)
            except Exception:  # noqa: BLE001  The program must not hear of it, and a holder may stay unknown.
                short, long = monotonic() - began, 0.0
            self._short.spend(short)
            self._long.spend(long)

    def finish(self) -> None:
        _library.function("culeak_py_end_watch", None, is_slow=True)()
        with suppress(Exception):
            if _library.kept().sites:
                roots = uncaught_exception_roots()
                record_holders(THOROUGH if roots else EXIT_EFFORT, roots=roots)
