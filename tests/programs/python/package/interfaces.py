"""Like holders.py, with the places where array libraries have their pointers. No interface may be asked."""

import ctypes
import functools
import threading
import weakref

from simarray import Memory

libc = ctypes.CDLL(None)
libc.calloc.restype = ctypes.POINTER(ctypes.c_uint64)


class Blocking:
    def __init__(self, scratch=None):
        self.memory, self.scratch_pointer = Memory(), scratch and scratch.pointer

    @property
    def __cuda_array_interface__(self):
        threading.Event().wait()
        return {"data": (self.memory.pointer, False)}


class Allocation:
    def __init__(self):
        self.memory = Memory()
        self.device_pointer = ctypes.c_void_p(self.memory.pointer)

    @property
    def device_ctypes_pointer(self):
        return self.device_pointer


class Owned:
    def __init__(self):
        allocations.append(Allocation())
        self._view = weakref.proxy(allocations[-1])

    def __getattr__(self, name):
        return getattr(self._view, name)


class LikeNumba:
    __slots__ = ("gpu_data",)

    def __init__(self):
        self.gpu_data = Owned()

    @property
    def __cuda_array_interface__(self):
        return {"data": (self.gpu_data.device_ctypes_pointer.value, False)}


def logged(method):
    @functools.wraps(method)
    def wrapper(self):
        print("touched")
        return method(self)

    return wrapper


class Prepared:
    def __init__(self):
        self.memory = Memory()
        self._interface = {"data": (self.memory.pointer, False), "typestr": "|u1"}

    @property
    @logged
    def __cuda_array_interface__(self):
        return self._interface


class Wrapper(ctypes.c_void_p):
    """As pybind11 makes them: the pointer is in a C++ object, and Python has only that object's address."""

    __cuda_array_interface__ = property(print)

    def __init__(self):
        self.memory, native = Memory(), libc.calloc(4, 8)
        native[1] = self.memory.pointer
        self.value = ctypes.addressof(native.contents)


class Either:
    def __init__(self):
        self.front, self.back = Memory(), Memory()

    @property
    def __cuda_array_interface__(self):
        return {"data": ((self.front if self.is_flipped else self.back).pointer, False)}


class Stray(ctypes.c_void_p):
    __cuda_array_interface__ = property(print)


blocking, numbas, prepared, wrappers, eithers, users, scratches, allocations = [], [], [], [], [], [], [], []
strays = [Stray(address) for address in (16, 1 << 20, 1 << 46, 1 << 63)]
for _ in range(20):
    blocking.append(Blocking())  # blocking[…]
    numbas.append(LikeNumba())  # numbas[…]
    prepared.append(Prepared())  # prepared[…]
    wrappers.append(Wrapper())  # wrappers[…]
    eithers.append(Either())  # unknown
    scratches.append(Memory())  # unknown
    users.append(Blocking(scratches[-1]))  # users[…]
