"""Arrays that are made at `@made_x` are put into their holder at `@kept_x`, if there is such a mark."""

import collections
import contextlib
import functools
import heapq
import queue
import threading

from simarray import LARGE, Array, Memory


class Recorder:
    def __init__(self, sink):
        self.sink, self.history, self.logs = sink, [], collections.defaultdict(list)

    def note(self, value):
        self.sink.append(value)  # @kept_alias

    def finish(self, value, other):
        self.history.append({"value": value, "other": other})  # @kept_first @kept_second
        self.history.append(len(self.history))
        self.logs["size"].append(str(value))


class Namesake:
    def finish(self, value):
        self.history.append(value)


class Link:
    def __init__(self, payload, earlier):
        self.payload = payload
        self.earlier = earlier


def remember(table, key, value):
    table[key] = value  # @kept_argument


@functools.cache  # @kept_cached
def embed(word):
    return Array(LARGE)  # @made_cached


def fail():
    batch = Array(LARGE)  # @made_error
    raise ValueError(id(batch))


outputs, table, heap, errors, either, seeded = [], {}, [], [], [], [Array(LARGE)]
recorder, work, stack, link = Recorder(outputs), queue.Queue(), contextlib.ExitStack(), None
recent, pinned, twice, again = collections.OrderedDict(), {}, [], {}
for step in range(200):
    value = Array(LARGE)  # @made_alias
    recorder.note(value)
    first = Array(LARGE)  # @made_first
    second = Array(LARGE)  # @made_second
    recorder.finish(first, second)
    value = Array(LARGE)  # @made_argument
    remember(table, step, value)
    value = Array(LARGE)  # @made_key
    recorder.logs["value"].append(value)  # @kept_key
    value = Array(LARGE)  # @made_heap
    heapq.heappush(heap, (step, value))  # @kept_heap
    value = Array(LARGE)  # @made_queue
    work.put(value)  # @kept_queue
    value = Array(LARGE)  # @made_stack
    stack.callback(id, value)  # @kept_stack
    value = Array(LARGE)  # @made_link
    link = Link(value, link)  # @kept_link
    value = Array(LARGE)  # @made_sum
    seeded += [value]  # @kept_sum
    embed(step)
    try:
        fail()
    except ValueError as error:
        errors.append(error)  # @kept_error
    value = Array(LARGE)  # @made_either
    if step % 2:
        either.append(value)
    else:
        either.insert(0, value)
    value = Array(LARGE)  # @made_pinned
    recent[step] = value
    if len(recent) > 30:
        recent.popitem(last=False)
    if step % 4 == 0:
        pinned[step] = value  # @kept_pinned
    value = Array(LARGE)  # @shared
    twice.append(value)
    again[step] = [value]
    Memory().pointer = 0
    worker = threading.Thread(target=lambda: setattr(Memory(), "pointer", 0))
    worker.start()
    worker.join()
