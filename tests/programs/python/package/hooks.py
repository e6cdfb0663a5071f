"""Has a hook in each place where a search could run one. Each prints its name if it is run once all is set up."""

import abc
import collections.abc
import gc
import sys
import threading
import time
import types

import simarray
from searches import is_recorded
from simarray import Array

is_set_up, main_thread = False, threading.get_ident()


def hook(name, result=None):
    def run(*_):
        if is_set_up:
            print(name)
        return result

    return run


class Meta(abc.ABCMeta):
    __subclasscheck__ = hook("a subclass check", False)


class Settings(collections.abc.Mapping, metaclass=Meta):
    pass


class Name(str):
    __hash__ = str.__hash__
    __eq__ = hook("a key's __eq__", False)
    __str__ = __format__ = hook("a name's __str__", "Name")


class Disguised:
    __class__ = property(hook("__class__", int))
    __eq__ = hook("a module name's __eq__", False)
    __hash__ = None


class NotANode:
    next_functions = property(hook("next_functions", ()))
    register_prehook = None


class Row(tuple):
    _fields = (Disguised(),)


class Long(list):
    __len__ = hook("__len__", 0)
    __iter__ = hook("__iter__", iter(()))


class Globals(dict):
    get = values = items = __contains__ = hook("a method of the globals")


class Device:
    __cuda_array_interface__ = property(hook("the interface"))


class Cycle:
    pass


def trace(*_):
    if threading.get_ident() != main_thread:
        print("a monitoring callback")


if sys.version_info >= (3, 12):
    sys.monitoring.use_tool_id(sys.monitoring.PROFILER_ID, "profiler")
    sys.monitoring.register_callback(sys.monitoring.PROFILER_ID, sys.monitoring.events.PY_START, trace)
    sys.monitoring.set_events(sys.monitoring.PROFILER_ID, sys.monitoring.events.PY_START)

gc.disable()
sys.modules["odd"] = types.ModuleType("odd")
sys.modules["odd"].__name__ = Disguised()
Cycle.__name__ = Name("Cycle")
others = [{Name("typestr"): 0, "data": 0}, NotANode(), Long([0] * 30_000), Device()]
rows, cycle = [Row([Array()]) for _ in range(20)], Cycle()
cycle.itself, cycle.arrays = cycle, [Array() for _ in range(20)]
# These have no interface, so the search goes everywhere.
lost = [simarray.Memory() for _ in range(20)]
del cycle
is_set_up = True
exec("while not is_recorded('rows['): sleep(0.01)", Globals(is_recorded=is_recorded, sleep=time.sleep))  # noqa: S102
