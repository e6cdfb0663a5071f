"""Lists that are gone before the exit, in this process or in a forked one."""

import ctypes
import gc
import os
import sys
import time
import weakref

from simarray import Array

live_since = ctypes.CDLL(None).culeak_live_since
live_since.argtypes, live_since.restype = [ctypes.c_uint64], ctypes.c_char_p


def main():
    outputs = []
    for _ in range(100):
        outputs.append(Array(1 << 20))  # @kept
    while b"outputs" not in live_since(0):
        time.sleep(0.01)
    first = weakref.ref(outputs[0])
    del outputs
    assert first() is None, "the search has kept the list alive"


def fail():
    logits = Array(1 << 20)
    raise ValueError(id(logits))


def retry():
    errors = []
    while b"the traceback of retry(): errors" not in live_since(0):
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
