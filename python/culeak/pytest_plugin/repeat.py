"""Running a test again, without leaving anything in pytest's hands.

pytest keeps a test's warnings and recorded properties until it has reported on them, and either can hold a buffer. With
each repeat there would be more of them, which looks like a leak. The first run has given pytest all that it should
report, so what a repeat adds is thrown away. Captured logs need no such care: each run's replace the last one's.
"""

from __future__ import annotations

import warnings
from typing import Any, NamedTuple

import pytest
from _pytest.runner import runtestprotocol

from .._stretch import MOST_COLLECTIONS, settle
from .subtests import watch_hooks


class Run(NamedTuple):
    reports: list[pytest.TestReport]
    has_passed: bool


def run(item: pytest.Item, *, is_repeat: bool = False) -> Run:
    """With its parent as what comes next, only the test's own fixtures end."""
    parent: Any = item.parent
    with watch_hooks(item, is_repeat) as hooks:
        reports = runtestprotocol(item, log=False, nextitem=parent)
    is_whole = len(reports) == 3 and all(report.passed and not hasattr(report, "wasxfail") for report in reports)
    return Run(reports, has_passed=is_whole and not hooks.has_failure)


def repeat(item: pytest.Item) -> bool:
    """Returns whether the test passed. What it has let go of is freed by then."""
    properties, sections = len(item.user_properties), len(item._report_sections)
    with warnings.catch_warnings(record=True) as caught:
        is_passed = run(item, is_repeat=True).has_passed
        del item.user_properties[properties:], item._report_sections[sections:]
        # A finalizer may warn too, and a `ResourceWarning` brings its object back to life.
        for _ in range(MOST_COLLECTIONS):
            caught.clear()
            settle()
            if not caught:
                break
    return is_passed
