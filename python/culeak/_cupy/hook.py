"""Tells the library of the blocks of CuPy's pool, from every thread."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from .. import _library
from . import HOOK_NAME

MADE = {"device_id": ctypes.c_int, "mem_size": ctypes.c_uint64, "mem_ptr": ctypes.c_uint64}
FREED = {"mem_ptr": ctypes.c_uint64}


class Hook:
    """A `MemoryHook` whose methods are C functions.

    CuPy calls some from a destructor, where a Python function would swallow a Ctrl-C, and be far slower.
    """

    name = HOOK_NAME
    alloc_preprocess = alloc_postprocess = malloc_preprocess = free_postprocess = dict

    def malloc_postprocess(self, **keywords: int) -> None:
        self._replace("malloc_postprocess", "culeak_py_cupy_made", MADE, keywords)

    def free_preprocess(self, **keywords: int) -> None:
        self._replace("free_preprocess", "culeak_py_cupy_freed", FREED, keywords)

    def _replace(self, method: str, symbol: str, wanted: Mapping[str, Any], keywords: Mapping[str, int]) -> None:
        """ctypes must know every keyword, so they are learnt from the first call. The unwanted go last, unread."""
        types = {**wanted, **{name: ctypes.py_object for name in keywords if name not in wanted}}
        prototype = ctypes.PYFUNCTYPE(None, *types.values())
        function = prototype((symbol, _library.PROCESS), tuple((1, name, 0) for name in types))
        setattr(self, method, function)
        function(**keywords)


def hooked_spec(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    spec = PathFinder.find_spec(name, path) if _library.is_loaded() else None
    if spec is None or spec.loader is None:
        return None
    loader = spec.loader

    def exec_module(module: ModuleType) -> None:
        del vars(loader)["exec_module"]
        _execute_with_hook(loader, module)

    vars(loader)["exec_module"] = exec_module
    return spec


def _execute_with_hook(loader: Any, module: ModuleType) -> None:
    """CuPy keeps its hooks in a `threading.local`. Ours, in its place, adds the hook as each thread first looks.

    If CuPy ever keeps them elsewhere, no thread is hooked: frees that went unseen would blame an innocent line.
    """
    hook, plain, importer = Hook(), threading.local, threading.get_ident()
    is_taken = is_ready = False

    class Hooking(plain):  # type: ignore[misc, valid-type]
        def __init__(self) -> None:
            nonlocal is_taken
            if is_ready:
                module.get_memory_hooks()[HOOK_NAME] = hook
            elif threading.get_ident() == importer:
                is_taken = True

    vars(threading)["local"] = Hooking
    try:
        loader.exec_module(module)
    finally:
        vars(threading)["local"] = plain
    if is_taken and hasattr(module, "get_memory_hooks"):
        is_ready = True
        module.get_memory_hooks()[HOOK_NAME] = hook
