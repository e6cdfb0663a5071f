"""Tests whose buffers end up in what pytest keeps for its report. Those with `leaks` in their names must fail."""

import logging
import threading
import warnings

import pytest
from simarray import Array

history = []


class Unclosed:
    def __init__(self):
        self.itself = self

    def __del__(self):
        warnings.warn("unclosed", ResourceWarning, source=Array())


class Faulty(Unclosed):
    def __del__(self):
        raise ValueError(Array())


def fail():
    raise ValueError(Array())


def warn(request):
    warnings.warn(UserWarning("slow", Array()))


def warn_from_a_finalizer(request):
    Unclosed()


def warn_past_a_check(request):
    def old():
        warnings.warn("old", FutureWarning)
        warn(request)

    with pytest.warns(FutureWarning):
        old()


def log(request):
    logging.getLogger("model").warning("made %s", Array())
    request.addfinalizer(lambda: logging.getLogger("model").warning("made %s", Array()))


def log_an_exception(request):
    try:
        fail()
    except ValueError:
        logging.getLogger("model").exception("failed")


def record_a_property(request):
    request.getfixturevalue("record_property")("output", Array())


def raise_in_a_finalizer(request):
    Faulty()


def raise_in_a_thread(request):
    thread = threading.Thread(target=fail)
    thread.start()
    thread.join()


WAYS = [warn, warn_from_a_finalizer, warn_past_a_check, log, log_an_exception, record_a_property]
WAYS += [raise_in_a_finalizer, raise_in_a_thread]
pytestmark = [pytest.mark.filterwarnings("always"), pytest.mark.parametrize("way", WAYS)]


def test_only_reports(way, request):
    way(request)


def test_leaks_too(way, request):
    way(request)
    history.append(Array())
