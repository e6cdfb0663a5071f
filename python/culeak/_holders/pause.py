"""Keeps the program still during a search, so that no reference of ours puts off a free."""

from __future__ import annotations

import gc
import os
import sys
from _thread import allocate_lock
from collections.abc import Iterator
from contextlib import contextmanager
from time import sleep
from typing import Callable

# Naming the paths comes after the search's own time.
MARGIN_SECONDS = 0.1
LONGEST_HANDOVER_SECONDS = 0.05
# Not without a GIL. And 3.11.0 shows other threads a frame that it is taking apart.
CAN_PAUSE_OTHERS = "t" not in sys.abiflags and sys.version_info[:3] != (3, 11, 0)

# The copy that `culeak run` brings and an installed one must take turns too, or each would undo the other's changes.
_turn = vars(sys).setdefault("_culeak_turn", allocate_lock())
_undo: list[Callable[[], None]] = []


@contextmanager
def others_paused(seconds: float) -> Iterator[None]:
    """Another thread asks for the GIL only when it has waited for the switch interval, so that is made longer."""
    with _turn:
        try:
            usual = sys.getswitchinterval()
            _undo.append(lambda: _restore_interval(usual, longer))
            sys.setswitchinterval(longer := max(usual, seconds + MARGIN_SECONDS))
            # Those that already wait would still ask after the usual interval.
            sleep(min(usual * 1.2, LONGEST_HANDOVER_SECONDS))
            if gc.isenabled():
                _undo.append(gc.enable)
                gc.disable()
            yield
        finally:
            _resume()


def _restore_interval(usual: float, longer: float) -> None:
    # The program may have set its own meanwhile. The interval is cut to whole microseconds.
    if abs(sys.getswitchinterval() - longer) < 2e-6:
        sys.setswitchinterval(usual + 1e-7)


def _resume() -> None:
    while _undo:
        _undo.pop()()


def _after_fork() -> None:
    _resume()
    if _turn.locked():
        _turn.release()


os.register_at_fork(after_in_child=_after_fork)
