"""Keeps the program's threads and its collector still during a search.

A search holds references to the program's objects. If the program ran meanwhile, those would put off its frees.

**The threads.** One that wants the GIL waits for the switch interval, and then demands it. So we lengthen the interval,
and never give up the GIL. But each waiter has a timer of its own, which is set as its wait begins:

- A timer that was set just before our change still runs out early. Its thread would take the GIL and keep it for the
  long interval, from us and from all others. So we first sit out those timers, and offer the GIL once at the usual
  interval. If no thread takes it, none will demand it. If one does, no harm is done, and we try again.
- Timers that were set during the pause outlast it. So we end by letting go of the GIL once for each thread, which wakes
  a waiter and has it set a usual timer.

On an overloaded machine a thread can be so late that it takes the GIL after all. `release` makes that safe.

**The collector.** Its thresholds are put out of reach. Unlike `gc.disable()`, that can be told from any change that the
program makes, should it get to run after all.

A pause is given as `calls`, because our own thread may run no Python code before it has begun or after it has ended.
"""

from __future__ import annotations

import ctypes
import gc
import os
import sys
from _thread import _count, allocate_lock
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress, repeat, starmap
from operator import add

from .._library import PROCESS
from .calls import Call, call, run
from .effort import now

# Not without a GIL. And 3.11.0 shows other threads a frame that it is taking apart.
CAN_PAUSE_OTHERS = "t" not in sys.abiflags and sys.version_info[:3] != (3, 11, 0)

# A waiter's timer must not run out before a search that has overrun its time is over.
MARGIN_SECONDS = 0.5
# For a thread whose timer has run out to get a processor.
WAKING_SECONDS = 0.003
LONGEST_HANDOVER_SECONDS = 0.05
# An offer of the GIL that lasts longer has been taken up.
OFFER_SECONDS = 1e-4
# The interval is cut to whole microseconds, so one that has been read would be set a microsecond short.
ROUNDING_SECONDS = 1e-7
# Beside a busy thread, about every second attempt fails.
MOST_ATTEMPTS = 20
DEFAULT_INTERVAL_SECONDS = 0.005
MOST_WAKINGS = 64
OUT_OF_REACH = 2**31 - 1

# With no argument types, since converting an argument makes objects that the collector counts.
_sleep_with_gil = ctypes.PYFUNCTYPE(ctypes.c_int)(("usleep", PROCESS))
_let_go_of_gil = ctypes.CFUNCTYPE(ctypes.c_int)(("sched_yield", PROCESS))
# From Python 3.12 this also runs the collection that is due, if there is one. Only the main thread handles signals.
_take_due_collection = ctypes.PYFUNCTYPE(ctypes.c_int)(("PyErr_CheckSignals", PROCESS))

# The copy that `culeak run` brings and an installed one must take turns too, or each would undo the other's changes.
_turn = vars(sys).setdefault("_culeak_turn", allocate_lock())
_begun: list[Pause] = []


def _offer_gil() -> None:
    """The interpreter answers a demand for the GIL as it enters a function."""


# Up to Python 3.10 a function's first call makes a frame, which the collector counts, and later ones reuse it.
_offer_gil()


class Pause:
    def __init__(self, seconds: float, *, is_on_our_thread: bool) -> None:
        self._seconds, self._is_on_our_thread = seconds + MARGIN_SECONDS, is_on_our_thread
        self._expected_interval, self._attempts = DEFAULT_INTERVAL_SECONDS, 0
        self._intervals: list[float] = []
        self._thresholds: list[tuple[int, ...]] = []
        self._began: list[float] = []
        self._offer_times: list[float] = []

    def beginning(self) -> list[Call]:
        return [
            call(_turn.acquire),
            call(sys.getswitchinterval, into=self._intervals),
            self._set_interval(self._seconds),
            call(_begun.append, self),
            call(now, into=self._began),
            *self._stop_collector(),
            *self.attempt(),
        ]

    def attempt(self) -> list[Call]:
        """The offer is made with the program's own settings, in case it is taken up."""
        self._attempts += 1
        if self._intervals:
            self._expected_interval = self._intervals[0]
        handover = min(self._expected_interval + WAKING_SECONDS, LONGEST_HANDOVER_SECONDS)
        self._offer_times = []
        return [
            call(_sleep_with_gil, int(handover * 1e6)),
            starmap(gc.set_threshold, self._thresholds),
            call(self._thresholds.clear),
            call(now, into=self._offer_times),
            self._set_interval(ROUNDING_SECONDS),
            call(_offer_gil),
            call(self._intervals.clear),
            call(sys.getswitchinterval, into=self._intervals),
            self._set_interval(self._seconds),
            call(now, into=self._offer_times),
            *self._stop_collector(),
        ]

    @property
    def began(self) -> float:
        return self._began[0]

    def has_succeeded(self) -> bool:
        offered, resumed = self._offer_times
        return resumed - offered < OFFER_SECONDS and self._intervals[0] <= self._expected_interval + ROUNDING_SECONDS

    def should_try_again(self) -> bool:
        return not self.has_succeeded() and self._attempts < MOST_ATTEMPTS

    def ending(self) -> list[Call]:
        """Also of a pause that was cut short as it began. What the program has set meanwhile stays."""
        if self not in _begun:
            return []
        wakings = min(_count() + self._is_on_our_thread, MOST_WAKINGS)
        calls = [call(_begun.clear), call(_turn.release), starmap(_let_go_of_gil, repeat((), wakings))]
        if abs(sys.getswitchinterval() - self._intervals[0] - self._seconds) < 2e-6:
            calls.insert(0, self._set_interval(ROUNDING_SECONDS))
        for saved in self._thresholds:
            wanted = [old if new == OUT_OF_REACH else new for old, new in zip(saved, gc.get_threshold())]
            calls.insert(0, call(gc.set_threshold, *wanted))
        return calls

    def _set_interval(self, more_seconds: float) -> Call:
        return map(sys.setswitchinterval, map(add, self._intervals, [more_seconds]))

    def _stop_collector(self) -> list[Call]:
        """Reading the thresholds makes a tuple, so the collector is off for that moment, which no thread can see."""
        was_enabled: list[bool] = []
        return [
            call(gc.isenabled, into=was_enabled),
            call(gc.disable),
            call(gc.get_threshold, into=self._thresholds),
            call(gc.set_threshold, OUT_OF_REACH, OUT_OF_REACH, OUT_OF_REACH),
            *[call(_take_due_collection)] * self._is_on_our_thread,
            starmap(gc.enable, compress([()], was_enabled)),
        ]


@contextmanager
def others_paused(seconds: float) -> Iterator[None]:
    """For a thread of the program's. It cannot come back later, so it goes on whatever came of its last attempt."""
    pause = Pause(seconds, is_on_our_thread=False)
    try:
        run(pause.beginning())
        while pause.should_try_again():
            run(pause.attempt())
        yield
    finally:
        run(pause.ending())


def _after_fork() -> None:
    if _begun:
        if not _turn.locked():  # The other copy of the package has released it.
            _turn.acquire()
        run(_begun[0].ending())
    if _turn.locked():
        _turn.release()


os.register_at_fork(after_in_child=_after_fork)
