"""What objects refer to, less what another thread is in the middle of freeing."""

from __future__ import annotations

import ctypes
import gc
import sys
from typing import Any

ONLY_LISTED = min(map(sys.getrefcount, [object()]))


def referents_of(*parents: object) -> list[Any]:
    """Cython's code, for one, frees a field's old value before it writes the new one, and may give up the GIL there."""
    referents = gc.get_referents(*parents)
    while referents and min(map(sys.getrefcount, referents)) == ONLY_LISTED:
        position = list(map(sys.getrefcount, referents)).index(ONLY_LISTED)
        # Merely letting go of it would free it a second time.
        count = ctypes.c_ssize_t.from_address(id(referents[position]))
        count.value += 1
        del referents[position]
        count.value -= 1
    return referents
