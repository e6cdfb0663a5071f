"""Frames and their local variables."""

from __future__ import annotations

import ctypes
import sys
from _thread import get_ident
from types import FrameType, TracebackType

from .._places import PACKAGE
from .classes import plain_text

CO_OPTIMIZED = 1
# A traceback grows each time that its exception is raised again.
MOST_FRAMES = 20_000
POINTER_BYTES = ctypes.sizeof(ctypes.c_void_p)
# Where the variables start in the interpreter's own frame, in Python 3.11 and 3.12.
FIRST_SLOT = 9
Slots = ctypes.POINTER(ctypes.py_object)


def running_frames() -> list[FrameType]:
    """Each thread's, outermost first. Ours are left out: one that could reach itself would keep all the others."""
    tops = sys._current_frames()
    frames: list[FrameType] = []
    while tops:
        frame: FrameType | None = tops.popitem()[1]
        stack = []
        while frame is not None:
            if not file_of(frame).startswith(PACKAGE):
                stack.append(frame)
            frame = frame.f_back
        frames += reversed(stack)
    return frames


def other_threads() -> list[FrameType]:
    """The innermost frame of each other thread that runs the program's code."""
    tops = sys._current_frames()
    del tops[get_ident()]
    return [top for top in tops.values() if not file_of(top).startswith(PACKAGE)]


def frames_of(traceback: TracebackType | None) -> list[FrameType]:
    frames: list[FrameType] = []
    while traceback is not None and len(frames) < MOST_FRAMES:
        frames.append(traceback.tb_frame)
        traceback = traceback.tb_next
    return frames


def file_of(frame: FrameType) -> str:
    return plain_text(frame.f_code.co_filename)


def function_name(frame: FrameType) -> str:
    name = plain_text(getattr(frame.f_code, "co_qualname", frame.f_code.co_name))
    return name.rpartition("<locals>.")[2]


def local_variables(frame: FrameType) -> dict[str, object]:
    if not frame.f_code.co_flags & CO_OPTIMIZED:
        return {}
    if sys.version_info < (3, 13):
        return _read_slots(frame)
    return {name: value for name, value in frame.f_locals.items() if type(name) is str}


def _read_slots(frame: FrameType) -> dict[str, object]:
    """Before Python 3.13, `f_locals` leaves a copy in the frame, which would keep the values alive."""
    code = frame.f_code
    if sys.version_info >= (3, 11):
        cells = [name for name in code.co_cellvars if name not in code.co_varnames]
        base = ctypes.cast(id(frame) + object.__basicsize__ + POINTER_BYTES, ctypes.POINTER(Slots))
        first = FIRST_SLOT
    else:
        cells = list(code.co_cellvars)
        base = ctypes.pointer(ctypes.cast(id(frame) + FrameType.__basicsize__ - POINTER_BYTES, Slots))
        first = 0
    variables = {}
    for slot, name in enumerate([*code.co_varnames, *cells, *code.co_freevars], first):
        try:
            # No call comes between the two reads, so no other thread can run and end the frame.
            variables[name] = base[0][slot]
        except ValueError:  # It is unbound.
            continue
    return variables
