"""The functions of libshim.so."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Sequence
from ctypes import c_bool, c_char_p, c_uint32, c_uint64, c_void_p
from typing import Any, NamedTuple

PROCESS = ctypes.CDLL(None)
WORD = ctypes.sizeof(c_uint64)


class NotLoadedError(RuntimeError):
    """The library is not in this process."""

    __module__ = "culeak"


class Table(NamedTuple):
    """Live things, in rising order of address. One that has no address has 0."""

    addresses: Sequence[int]
    sizes: Sequence[int]
    sites: Sequence[int]
    ages: Sequence[int]


def is_loaded() -> bool:
    return hasattr(PROCESS, "culeak_py_kept")


def require() -> None:
    if not is_loaded():
        raise NotLoadedError(
            "culeak's library is not in this process, and cannot be added to a running one. "
            "Start the program with `culeak run -- python PROGRAM`, or a notebook with `culeak run -- jupyter lab`."
        )


@functools.cache
def function(name: str, result: Any, *arguments: Any, is_slow: bool = False) -> Any:
    """Only a slow function lets other threads run meanwhile."""
    prototype = ctypes.CFUNCTYPE if is_slow else ctypes.PYFUNCTYPE
    return prototype(result, *arguments)((name, PROCESS))


def mark() -> int:
    return int(function("culeak_mark", c_uint64)())


def live_since(since: int) -> bytes:
    text = function("culeak_live_since", c_void_p, c_uint64, is_slow=True)(since)
    if not text:
        raise RuntimeError("culeak has stopped recording; it gave the reason on stderr")
    return _take(text, -1)


def kept(since: int = 0) -> Table:
    """Far cheaper than `live_since`, but it still has what only symbols show to be a library's."""
    return _table(function("culeak_py_kept", c_void_p, c_uint64)(since))


def await_growth() -> Any:
    """The C function itself. It takes the least time to wait as a `c_double`: converting one can start a collection."""
    return function("culeak_py_await_growth", c_bool, is_slow=True)


def begin_search(only_grown: bool) -> Table:
    return _table(function("culeak_py_begin_search", c_void_p, c_bool)(only_grown))


def set_holder(site: int, count: int, size: int, holder: str) -> None:
    function("culeak_py_set_holder", None, c_uint32, c_uint64, c_uint64, c_char_p)(site, count, size, holder.encode())


def label(site: int, key: str, value: str) -> None:
    function("culeak_py_label", None, c_uint32, c_char_p, c_char_p)(site, key.encode(), value.encode(errors="replace"))


def new_stacks() -> bytes:
    """As JSON, each site of blocks that is new since the last call, with the files and lines on its stack."""
    text = function("culeak_py_new_stacks", c_void_p)()
    return _take(text, -1) if text else b"[]"


def describe_holder(holder: str) -> str:
    """The words that a report has for it."""
    return _text(function("culeak_py_describe_holder", c_void_p, c_char_p)(holder.encode()))


def quote_line(file: str, text: str, line: int) -> str:
    """Masked, as a report has it. `text` is the file from its start."""
    strings = [string.replace("\0", " ").encode(errors="replace") for string in (file, text)]
    return _text(function("culeak_py_quote_line", c_void_p, c_char_p, c_char_p, c_uint32)(*strings, line))


def _text(address: int | None) -> str:
    if not address:
        raise MemoryError
    return _take(address, -1).decode()


def _table(address: int | None) -> Table:
    if not address:
        raise MemoryError
    rows = c_uint64.from_address(address).value
    cells = memoryview(_take(address, (1 + 4 * rows) * WORD)).cast("Q")[1:]
    return Table(*(cells[column * rows : (column + 1) * rows] for column in range(4)))


def _take(address: int, size: int) -> bytes:
    try:
        return ctypes.string_at(address, size)
    finally:
        function("free", None, c_void_p)(address)
