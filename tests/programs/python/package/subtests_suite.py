"""Tests with subtests. Each leaves a buffer behind, and so is one that the plugin would repeat."""

import unittest

from simarray import Array

history, seen = [], []


def test_fails_and_keeps(subtests):
    history.append(Array())
    with subtests.test("only"):
        raise ValueError("of the fixture")


class Case(unittest.TestCase):
    def test_fails_and_keeps(self):
        history.append(Array())
        with self.subTest("only"):
            raise ValueError("of unittest")


def test_leaks(subtests):
    for number in range(3):
        with subtests.test(number=number):
            history.append(Array())


def test_passes_only_once(subtests):
    seen.append(Array())
    with subtests.test("first"):
        assert len(seen) == 1
