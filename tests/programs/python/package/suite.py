"""Tests for `pytest --culeak`. Those with `leaks` in their names must fail, and no other."""

import collections
import functools
import unittest

import pytest
from simarray import Array

history, recent, state, runs = [], collections.deque(maxlen=4), {}, collections.Counter()


@functools.cache
def table():
    return Array(1 << 20)


@pytest.fixture(scope="module")
def model():
    runs["model"] += 1
    yield {"weights": Array(1 << 20), "log": []}
    assert runs["model"] == 1


@pytest.fixture
def batch():
    return Array()


def test_cache_filled_once():
    assert table()


def test_bounded_cache():
    recent.append(Array())


def test_cycle():
    cycle = [Array()]
    cycle.append(cycle)


def test_fixtures(model, batch):
    assert model["weights"] and batch


def test_leaks_4_kib():
    state["last"] = Array()
    history.append(Array(4096))  # @planted


def test_leaks_into_a_fixture(model):
    model["log"].append(Array())


def test_replaced_state():
    state["last"] = Array()


def test_caught_exception():
    with pytest.raises(ValueError) as caught:
        raise ValueError(Array())
    assert caught


def test_clean_runs_once():
    runs["clean"] += 1
    assert Array() and runs["clean"] == 1


def test_cannot_be_repeated():
    assert "once" not in state
    state["once"] = Array()


@pytest.mark.culeak(allow_bytes=4096)
def test_allowed():
    history.append(Array(4096))


@pytest.mark.culeak(allow_bytes=4096)
def test_leaks_more_than_allowed():
    history.append(Array(8192))


@pytest.mark.culeak(allow="some")
def test_leaks_with_a_bad_marker():
    history.append(Array())


@pytest.mark.culeak(skip=True)
def test_skipped():
    history.append(Array())


@pytest.mark.xfail(strict=True)
def test_expected_failure():
    assert not Array()


class TestCase(unittest.TestCase):
    def setUp(self):
        self.batch = Array()

    def test_set_up(self):
        assert self.batch


def test_without_cuda():
    assert not runs["never"]
