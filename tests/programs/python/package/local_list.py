"""Lists that are gone before the exit, in this process or in a forked one."""

import gc
import os
import sys
import time
import weakref

from searches import is_recorded
from simarray import Array


def main():
    outputs = []
    for _ in range(100):
        outputs.append(Array(1 << 20))  # @kept
    while not is_recorded("outputs"):
        time.sleep(0.01)
    first = weakref.ref(outputs[0])
    del outputs
    assert first() is None, "the search has kept the list alive"


def fail():
    logits = Array(1 << 20)
    raise ValueError(id(logits))


def retry():
    errors = []
    while not is_recorded("the traceback of retry(): errors"):
        try:
            fail()
        except ValueError as error:
            errors.append(error)
        time.sleep(0.01)


gc.disable()
assert os.listdir("/proc/self/task") == [str(os.getpid())]
if sys.argv[1:] == ["fork"] and (child := os.fork()):
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
(retry if sys.argv[1:] == ["retry"] else main)()
assert not gc.isenabled()
