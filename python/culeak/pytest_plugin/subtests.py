"""A subtest is reported from inside its test, whose own report passes whether or not the subtest did.

So we stand between the test and pytest's hooks, to hear of such failures, and to keep a repeat's subtests out of the report.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest


class Hooks:
    def __init__(self, real: Any, is_repeat: bool) -> None:
        self._real, self._is_repeat = real, is_repeat
        self.has_failure = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def pytest_runtest_makereport(self, **arguments: object) -> pytest.TestReport:
        report: pytest.TestReport = self._real.pytest_runtest_makereport(**arguments)
        self.has_failure |= report.failed
        # pytest counts a failed subtest against its test even if it is never logged.
        if report.failed and self._is_repeat:
            report.outcome = "skipped"
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self._is_repeat:
            self._real.pytest_runtest_logreport(report=report)


@contextmanager
def watch_hooks(item: pytest.Item, is_repeat: bool) -> Iterator[Hooks]:
    hooks, session = Hooks(item.ihook, is_repeat), item.session
    find_hooks = session.gethookproxy
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(vars(session), "gethookproxy", lambda path: hooks if path == item.path else find_hooks(path))
        yield hooks
