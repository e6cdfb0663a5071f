"""Running a test again, without leaving anything in pytest's hands.

pytest keeps a test's warnings and recorded properties until it has reported on them, and either can hold a buffer. With
each repeat there would be more of them, which looks like a leak. The first run has given pytest all that it should
report, so what a repeat adds is thrown away. Captured logs need no such care: each run's replace the last one's.
"""

from __future__ import annotations

import warnings
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from .._stretch import MOST_COLLECTIONS, settle


def run(item: pytest.Item) -> list[pytest.TestReport]:
    """With its parent as what comes next, only the test's own fixtures end."""
    parent: Any = item.parent
    return runtestprotocol(item, log=False, nextitem=parent)


def has_passed(reports: list[pytest.TestReport]) -> bool:
    return len(reports) == 3 and all(report.passed and not hasattr(report, "wasxfail") for report in reports)


def repeat(item: pytest.Item) -> bool:
    """Returns whether the test passed. What it has let go of is freed by then."""
    properties, sections = len(item.user_properties), len(item._report_sections)
    with warnings.catch_warnings(record=True) as caught:
        is_passed = has_passed(run(item))
        del item.user_properties[properties:], item._report_sections[sections:]
        # A finalizer may warn too, and a `ResourceWarning` brings its object back to life.
        for _ in range(MOST_COLLECTIONS):
            caught.clear()
            settle()
            if not caught:
                break
    return is_passed
