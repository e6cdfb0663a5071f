"""The numbers inside an object whose class is written in C, C++ or Cython."""

from __future__ import annotations

import ctypes
import os
from contextlib import suppress

from .. import _library
from .._library import WORD

MOST_BYTES = 512
# glibc's `malloc` writes a block's size in the word before it. The lowest bits are flags.
SIZE_FLAGS = 0b111

Span = ctypes.c_size_t * 2


def own_words(value: object, size: int) -> list[int]:
    """`size` is that of the class's C struct."""
    start = object.__basicsize__
    return _words(ctypes.string_at(id(value) + start, min(size - start, MOST_BYTES)))


def words_behind(address: int) -> list[int]:
    """Those of the small block from `malloc` or `new` at this address. Nothing if it does not look like one."""
    header = _words(_read(address - WORD, WORD)) if address >= 1 << 16 and address % (2 * WORD) == 0 else []
    size = header[0] & ~SIZE_FLAGS if header else 0
    return _words(_read(address, size - WORD)) if 4 * WORD <= size <= MOST_BYTES else []


def _words(data: bytes) -> list[int]:
    return memoryview(data[: len(data) // WORD * WORD]).cast("Q").tolist()


def _read(address: int, size: int) -> bytes:
    """Through the kernel, which refuses an address that would crash us."""
    copy, count = (ctypes.c_char * MOST_BYTES)(), 0
    with suppress(AttributeError):  # The C library lacks the function.
        spans = (ctypes.c_void_p, ctypes.c_ulong)
        read = _library.function("process_vm_readv", ctypes.c_ssize_t, ctypes.c_int, *spans, *spans, ctypes.c_ulong)
        count = read(os.getpid(), Span(ctypes.addressof(copy), size), 1, Span(address, size), 1, 0)
    return copy.raw[: max(count, 0)]
