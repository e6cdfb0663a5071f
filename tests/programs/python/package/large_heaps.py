"""Searches beside something very large, and checks how much memory that took."""

import collections
import gc
import itertools
import re
from pathlib import Path
from xml.etree import ElementTree

import culeak
from simarray import Array, Memory

MiB = 1 << 20
ITEMS = 2_000_000


class Samples(list):
    pass


def peak_bytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10


def search(make):
    """The holder of what is made, and the search's memory."""
    try:
        with culeak.no_leaks():
            make()
            Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from here.
            before = peak_bytes()
    except culeak.LeakError as error:
        return error.leaks[0].holder, peak_bytes() - before


def check_container(make):
    """It has an array at its very end. A copy of its items would take 15 MiB or more."""

    def fill():
        global data
        data = make(itertools.chain(range(ITEMS), [Array()]))

    holder, taken = search(fill)
    assert holder == "data[…]" and taken < 8 * MiB, (type(data), holder, taken)
    globals()["data"] = None


def check_heap(make, most_bytes):
    """The leak has no interface, so the search goes on until it runs out of time or room."""
    global data
    data, lost = make(), []
    holder, taken = search(lambda: lost.append(Memory()))
    assert holder is None and taken < most_bytes, (type(data), holder, taken)
    data = None


def native_container(items):
    """Its class is written in C, and derives from no built-in container."""
    element = ElementTree.Element("data")
    element.extend([ElementTree.Element("item")] * items)
    return element


gc.disable()
for container in (list, tuple, set, collections.deque, Samples, dict.fromkeys):
    check_container(container)
check_container(lambda items: collections.defaultdict(list, enumerate(items)))
check_heap(lambda: native_container(5 * ITEMS), 32 * MiB)
check_heap(lambda: [[] for _ in range(3 * ITEMS)], 150 * MiB)
check_heap(lambda: [[] for _ in range(ITEMS // 2 - 100_000)] * 2, 150 * MiB)
