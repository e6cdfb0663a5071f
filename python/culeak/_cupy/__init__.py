"""Waits for CuPy to be imported. Every Python under `culeak run` loads this, so it imports nothing."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec

HOOKS_MODULE = "cupy.cuda.memory_hook"
HOOK_NAME = "culeak"


class CupyFinder:
    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name != HOOKS_MODULE:
            return None
        try:
            from .hook import hooked_spec
        except ImportError:  # Some Pythons have no ctypes.
            return None
        return hooked_spec(name, path)


def watch_for_cupy() -> None:
    sys.meta_path.insert(0, CupyFinder)


def is_cupy_unseen() -> bool:
    module = sys.modules.get(HOOKS_MODULE)
    return module is not None and HOOK_NAME not in module.get_memory_hooks()
