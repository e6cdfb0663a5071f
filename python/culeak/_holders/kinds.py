"""How the search treats the objects of each class. It runs none of a class's code to find that out."""

from __future__ import annotations

import enum
from collections import deque
from collections.abc import Mapping
from types import CodeType, FrameType, FunctionType, MappingProxyType, ModuleType, TracebackType
from typing import Any

from . import pytorch
from .roots import Root

INTERFACE = "__cuda_array_interface__"

# A class written in C has neither bases nor attributes until its first use.
UNREADY: Mapping[str, Any] = MappingProxyType({})


class Kind(enum.Enum):
    OTHER = enum.auto()
    DEAD_END = enum.auto()
    ROOT = enum.auto()
    DICT = enum.auto()
    SEQUENCE = enum.auto()
    CLASS = enum.auto()
    FUNCTION = enum.auto()
    FRAME = enum.auto()
    TRACEBACK = enum.auto()
    TENSOR = enum.auto()
    GRAPH_NODE = enum.auto()
    CUPY_ARRAY = enum.auto()
    DEVICE_ARRAY = enum.auto()


# A module's variables are roots of their own.
EXACT: dict[type, Kind] = dict.fromkeys([type(None), bool, int, float, str, bytes, CodeType], Kind.DEAD_END)
EXACT |= dict.fromkeys([list, tuple, set, frozenset, deque], Kind.SEQUENCE)
EXACT |= {Root: Kind.ROOT, dict: Kind.DICT, FunctionType: Kind.FUNCTION}
EXACT |= {FrameType: Kind.FRAME, TracebackType: Kind.TRACEBACK}


class Kinds:
    def __init__(self) -> None:
        # By id, because a metaclass may have a hash of its own.
        self.known = {id(cls): kind for cls, kind in EXACT.items()}

    def of(self, value: object) -> Kind:
        cls = type(value)
        if id(cls) not in self.known:
            self.known[id(cls)] = _classify(cls)
        return self.known[id(cls)]


def name_of(cls: type) -> str:
    return str(vars(type)["__name__"].__get__(cls))


def bases_of(cls: type) -> tuple[type, ...]:
    return vars(type)["__mro__"].__get__(cls) or ()


def attributes_of(cls: type) -> Mapping[str, Any]:
    return vars(type)["__dict__"].__get__(cls) or UNREADY


def defines(cls: type, name: str) -> bool:
    return any(name in attributes_of(base) for base in bases_of(cls))


def package_of(cls: type) -> str:
    module = attributes_of(cls).get("__module__")
    return module.partition(".")[0] if type(module) is str else ""


def _classify(cls: type) -> Kind:
    if issubclass(cls, type):
        return Kind.CLASS
    if issubclass(cls, ModuleType):
        return Kind.DEAD_END
    if pytorch.is_tensor_class(cls):
        return Kind.TENSOR
    if defines(cls, "next_functions") and defines(cls, "register_prehook"):
        return Kind.GRAPH_NODE
    if not defines(cls, INTERFACE):
        return Kind.OTHER
    packages = set(map(package_of, bases_of(cls)))
    # cuDF stops sharing and spilling a column that has been asked. Its buffers are found further down.
    return Kind.CUPY_ARRAY if "cupy" in packages else Kind.OTHER if "cudf" in packages else Kind.DEVICE_ARRAY
