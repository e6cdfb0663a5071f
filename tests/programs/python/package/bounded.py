"""Fills containers that have limits, and reaches none of them."""

import collections
import functools

from simarray import LARGE, Array

recent, endless = collections.deque(maxlen=500), collections.deque(maxlen=10**12)


@functools.lru_cache(maxsize=500)
def embed(word):
    return Array(LARGE)  # @result


class Model:
    def __init__(self):
        self.weights = Array(LARGE)  # @key

    @functools.lru_cache(maxsize=500)  # noqa: B019
    def score(self):
        return 1


for step in range(200):
    recent.append(Array(LARGE))  # @recent
    endless.append(Array(LARGE))  # @endless
    embed(step)
    Model().score()
