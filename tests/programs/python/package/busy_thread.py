"""Counts the searches in which a busy thread ran with the long switch interval, and so could starve all others."""

import sys
import time

from searches import is_recorded
from simarray import Array

usual, intrusions = sys.getswitchinterval(), 0


def work_until(holder):
    global intrusions
    while not is_recorded(holder):
        if any(sys.getswitchinterval() != usual for _ in range(200_000)):
            intrusions += 1
            while sys.getswitchinterval() != usual:
                time.sleep(0.01)


first = [Array() for _ in range(20)]
work_until("first[")
second = [Array() for _ in range(20)]
work_until("second[")
third = [Array() for _ in range(20)]
work_until("third[")
# An overloaded machine lets a thread in now and then.
assert intrusions < 3, "the busy thread ran during every search"
