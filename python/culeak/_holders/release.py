"""Letting go of the program's objects without freeing any.

The program stands still during a search, so all that we hold has another owner too. But a pause can be broken, as by an
audit hook that waits. The program may then let go of an object that we hold, and dropping our reference would run its
finalizer on our thread. Such an orphan is left for the main thread, which frees it at its next instruction.
"""

from __future__ import annotations

import ctypes
import gc
from sys import getrefcount

from .. import _library
from .roots import Root

# These have no finalizer and no weak references, so only what is inside them matters. The search's own are among them.
TAKEN_APART = {id(cls) for cls in (Root, list, tuple, dict, str, bytes, int, float)}
MOST_PARTS = 20_000


class Orphans:
    def __init__(self, objects: list[object]) -> None:
        self.objects = objects


_for_main_thread: set[Orphans] = set()


def let_go(objects: list[object]) -> None:
    """Empties the list, which may have an object many times."""
    orphans = []
    value = object()
    only_ours = getrefcount(value)
    while objects:
        value = objects.pop()
        if getrefcount(value) > only_ours:
            continue
        if id(type(value)) in TAKEN_APART and value.__sizeof__() < MOST_PARTS * _library.WORD:
            objects += gc.get_referents(value)
        else:
            orphans.append(value)
    del value
    if orphans:
        _for_main_thread.add(Orphans(orphans))
        del orphans
        # A C function, since Python code there could swallow a Ctrl-C. If the queue is full, the next one frees these.
        add_pending_call = _library.function("Py_AddPendingCall", ctypes.c_int, ctypes.c_void_p, ctypes.py_object)
        add_pending_call(_library.PROCESS.PySet_Clear, _for_main_thread)
