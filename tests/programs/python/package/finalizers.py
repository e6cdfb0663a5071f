"""Makes garbage, and turns the collector on and off, all through two searches."""

import gc
import itertools
import os
import sys
import time
from threading import get_ident

from searches import is_recorded
from simarray import Array

if sys.argv[1:] == ["fork"] and (child := os.fork()):
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))

threads, first, second = set(), [], []


class Widget:
    def __init__(self):
        self.itself = self

    def __del__(self):
        threads.add(get_ident())


def work_until(holder):
    for step in itertools.count():
        is_enabled = step % 5 != 0
        (gc.enable if is_enabled else gc.disable)()
        # Busy, so that the GIL has to be taken from it, or else idle.
        for _ in range(2000 * (step % 3)):
            Widget()
        # With no instruction between them, so that a collection is due as this thread lets go of the GIL.
        list(map(time.sleep, map(len, map(set, [()] * 5))))
        time.sleep(0.002)
        assert gc.isenabled() == is_enabled
        if is_recorded(holder) and (gc.get_threshold(), sys.getswitchinterval()) == settings:
            return


gc.callbacks.append(lambda *_: threads.add(get_ident()))
gc.set_threshold(1)
settings = gc.get_threshold(), sys.getswitchinterval()
first += [Array() for _ in range(20)]
work_until("first[")
second += [Array() for _ in range(20)]
work_until("second[")
assert threads == {get_ident()}, "the program's code ran on another thread"
