"""`no_leaks` and `report`."""

import gc
import html
import sys

import culeak
from simarray import Array

gc.disable()
assert "has not used CUDA" in repr(culeak.report())
history, state = [], Array()

with culeak.no_leaks():
    Array()
    state = Array()
    cycle = [Array()]
    cycle.append(cycle)
    del cycle

with culeak.no_leaks(allow_bytes=4096):
    history.append(Array())

try:
    with culeak.no_leaks():
        for _ in range(3):
            history.append(Array(1 << 20))  # @kept
        state = Array()
except culeak.LeakError as error:
    (leak,) = error.leaks
    assert (leak.count, leak.bytes, leak.holder) == (3, 3 << 20, "history[…]"), leak
    print(error)

try:
    with culeak.no_leaks():
        history.append(Array())
        raise KeyError
except KeyError:
    pass

globals()["<iframe>"] = [Array(1 << 20) for _ in range(100)]
report = culeak.report()
assert "held by <iframe>[…]" in repr(report), report
assert html.escape(report.html) in report._repr_html_() and report._repr_html_().count("<iframe") == 1
assert not gc.isenabled() and sys.getswitchinterval() == 0.005
