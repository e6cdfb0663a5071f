"""`with no_leaks():`"""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager

from . import _library
from ._cupy import is_cupy_unseen
from ._leaks import Leak, check_allowance, describe, exceeds, find_leaks
from ._stretch import Stretch, settle


class LeakError(AssertionError):
    """A block kept something on the GPU. `leaks` has the largest first."""

    __module__ = "culeak"

    def __init__(self, leaks: Sequence[Leak]) -> None:
        super().__init__(leaks)
        self.leaks = list(leaks)

    def __str__(self) -> str:
        return describe("this block kept {}", self.leaks)


def no_leaks(*, allow_bytes: int = 0) -> AbstractContextManager[None]:
    """Raises `LeakError` if what the block made on the GPU is still there after it, and exceeds `allow_bytes`."""
    check_allowance(allow_bytes)
    _library.require()
    return _Block(allow_bytes)


class _Block:
    def __init__(self, allow_bytes: int) -> None:
        self._allow_bytes = allow_bytes
        self._stretches: list[Stretch] = []

    def __enter__(self) -> None:
        settle()
        self._stretches.append(Stretch())

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        __tracebackhide__ = True
        stretch = self._stretches.pop()
        if raised is not None:
            return
        settle()
        if is_cupy_unseen():
            warnings.warn("CuPy's arrays are not checked: start the program with `culeak run`", stacklevel=2)
        leaks = find_leaks(stretch, is_warm=False)
        if exceeds(leaks, self._allow_bytes):
            raise LeakError(leaks)
