"""Keeps arrays in many ways until it exits. Each line with a mark is followed by the holder that it must get."""

import collections
import functools
import gc
import sys
import threading
from typing import ClassVar

import simarray
from simarray import Array

gc.disable()
STEPS = range(20)
Batch = collections.namedtuple("Batch", "inputs labels")


class Trainer:
    shared: ClassVar = collections.deque()

    def __init__(self):
        self.history, self.train, self.test = [], [], []


class Slotted:
    __slots__ = ("payload",)


class Node:
    def __init__(self, payload, following=None):
        self.payload, self.following = payload, following


class Touchy(type):
    def __hash__(cls):
        print("touched")
        return 0

    def __getattr__(cls, name):
        print("touched")


class Wary(metaclass=Touchy):
    def __getattribute__(self, name):
        print("touched")

    __repr__ = __eq__ = __len__ = __iter__ = __bool__ = lambda *_: print("touched")
    __hash__ = object.__hash__


class Plain:
    def __init__(self, size):
        self.memory = simarray.Memory(size)
        self.__cuda_array_interface__ = {"data": (self.memory.pointer, False), "typestr": "|u1", "shape": (size,)}


@functools.cache
def embed(word):
    return Array()  # the cache of embed


def callback(logits):
    return lambda: logits


def batches():
    ahead = [Array() for _ in STEPS]  # loader, through batches(): ahead[…]
    yield len(ahead)


def step():
    logits = Array()  # the traceback of errors[…], through step(): logits
    raise ValueError(id(logits))


def cell():
    results = [Array() for _ in STEPS]  # the traceback of sys.last_value, through cell(): results[…]
    return len(results) / 0


def serve(is_ready):
    replies = [Array() for _ in STEPS]  # serve(): replies[…]
    is_ready.set()
    threading.Event().wait(len(replies) * 1000)


trainer, outputs, by_name, slots, pairs, errors, callbacks, plains, odd = Trainer(), [], {}, [], [], [], [], [], {}
recent, wary, chain, pointers = collections.deque(maxlen=3), Wary(), None, []
object.__setattr__(wary, "things", {})
for number in STEPS:
    outputs.append(Array(offset=100))  # outputs[…]
    trainer.history.append({"logits": Array(), "step": number})  # trainer.history[…]['logits']
    by_name[f"request {number}"] = Array()  # by_name[…]
    Trainer.shared.append(Array())  # Trainer.shared[…]
    slots.append(Slotted())
    slots[-1].payload = Array()  # slots[…].payload
    pairs.append(Batch(Array(), None))  # pairs[…].inputs
    pairs.append((None, Array()))  # pairs[…][1]
    callbacks.append(callback(Array()))  # the closure of callbacks[…], through logits
    plains.append(Plain(4096))  # plains[…]
    odd.setdefault("\n", []).append(Array())  # odd['\n'][…]
    object.__getattribute__(wary, "things")[Wary()] = Array()  # wary.things[…]
    (trainer.train if number % 2 else trainer.test).append(Array())  # trainer.test[…] and trainer.train[…]
    latest = Array()  # by_name['all'][…]
    recent.append(latest)
    by_name.setdefault("all", []).append(latest)
    simarray.registry.append(Array())  # simarray.registry[…]
    pointers.append(simarray.Memory())  # unknown
    embed(number)
    node = Node(Array())  # a cycle that awaits the collector, through Node.payload
    node.following = node
    try:
        step()
    except ValueError as error:
        errors.append(error)
for _ in range(1000):
    chain = Node(Array(), chain)  # chain.following…

try:
    cell()
except ZeroDivisionError as error:
    sys.last_value = error

loader, ready = batches(), threading.Event()
next(loader)
threading.Thread(target=serve, args=[ready], daemon=True).start()
ready.wait()
