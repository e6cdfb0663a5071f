"""When `--holders` searches: now and then on a thread of its own, and at exit."""

from __future__ import annotations

import atexit
import ctypes
import sys
import sysconfig
from _thread import allocate_lock
from contextlib import suppress
from time import monotonic

from .. import _library
from . import THOROUGH, record_holders
from .roots import uncaught_exception_roots
from .search import Effort

POLL_SECONDS = 0.05
SHARE_OF_TIME = 0.02
SHORTEST_SECONDS = 0.05
LONGEST_SECONDS = 2.0
# The long ways leave this much for the next searches, which a list that lives for a second may need.
RESERVE_SECONDS = 0.03
# Fewer objects than this make no growth, and are mostly on their way through an expression.
LEAST_LACKING = 8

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


def _can_pause_others() -> bool:
    """Not without a GIL. And 3.11.0 shows other threads a frame that it is taking apart."""
    return not sysconfig.get_config_var("Py_GIL_DISABLED") and sys.version_info[:3] != (3, 11, 0)


class Watcher:
    def __init__(self) -> None:
        self._began = monotonic()
        self._can_pause_others = _can_pause_others()
        self._running = allocate_lock()
        self._running.acquire()

    def run(self, _: object) -> None:
        """A search that overdraws the time that has been saved up puts off the next."""
        credit, counted = 0.0, self._began
        while self._can_pause_others and not self._running.acquire(timeout=POLL_SECONDS):
            now = monotonic()
            credit, counted = min(credit + (now - counted) * SHARE_OF_TIME, LONGEST_SECONDS), now
            try:
                if credit > 0 and _library.has_grown():
                    effort = Effort(max(credit, SHORTEST_SECONDS), credit - RESERVE_SECONDS, LEAST_LACKING)
                    credit -= record_holders(effort, only_grown=True)
            except Exception:  # noqa: BLE001  The program must not hear of it, and a holder may stay unknown.
                credit -= monotonic() - now

    def finish(self) -> None:
        self._running.release()
        _library.function("culeak_py_end_watch", None, is_slow=True)()
        with suppress(Exception):
            if _library.kept().sites and (self._can_pause_others or len(sys._current_frames()) == 1):
                roots = uncaught_exception_roots()
                record_holders(
                    THOROUGH if roots else Effort(LONGEST_SECONDS, LONGEST_SECONDS, LEAST_LACKING), roots=roots
                )
