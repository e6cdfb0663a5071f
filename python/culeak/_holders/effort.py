"""How much a search may spend."""

from __future__ import annotations

import time
from functools import partial
from typing import NamedTuple

# Wrapped, so that a library which fakes the clock in every module does not find it.
now = partial(time.monotonic)

# For putting the paths into words, after the search's own time.
NAMING_SECONDS = 0.25


class Effort(NamedTuple):
    """The short ways are the plain ones from the user's variables. All others are long."""

    short_seconds: float
    long_seconds: float
    least_lacking: int
    """How many of a site's objects must be unaccounted for, for the long ways to be tried."""

    @property
    def seconds(self) -> float:
        return self.short_seconds + self.long_seconds + NAMING_SECONDS


class Exhausted(Exception):
    """The search has used up its time or its memory."""


def check_time(deadline: float) -> None:
    if now() > deadline:
        raise Exhausted
