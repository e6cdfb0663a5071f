"""An audit hook lets the program run in the middle of a search. It drops an object and turns the collector off."""

import gc
import sys
import threading
import time

from searches import is_recorded
from simarray import Array


class Widget:
    def __del__(self):
        finalized_on.append(threading.get_ident())


def hook(event, arguments):
    if event == "gc.get_referents" and type(arguments[0][0]) is Widget and not is_held.is_set():
        is_held.set()
        is_dropped.wait()


finalized_on, is_held, is_dropped, thresholds = [], threading.Event(), threading.Event(), gc.get_threshold()
sys.addaudithook(hook)
widget, outputs = Widget(), [[Array()] for _ in range(20)]
is_held.wait()
del widget
gc.disable()
gc.set_threshold(123)
is_dropped.set()
while not (finalized_on and is_recorded("outputs[")):
    time.sleep(0.01)
assert finalized_on == [threading.get_ident()], "the finalizer ran on another thread"
assert (gc.isenabled(), gc.get_threshold()) == (False, (123, *thresholds[1:]))
