"""Runs a test again for as long as it keeps more each time."""

from __future__ import annotations

from contextlib import nullcontext

import pytest

from .. import _library
from .._leaks import Leak, check_allowance, describe, exceeds, find_leaks
from .._stretch import Stretch, settle
from .repeat import repeat, run
from .summary import Outcome, set_outcome

# A cache that is still filling after this many is taken for a leak.
MOST_REPEATS = 8


class RepeatFailed(Exception):
    """The test passes only once."""


class Checker:
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        mark = _library.mark()
        reports, has_passed = run(item)
        # Each mark takes a moment for itself.
        if _library.mark() > mark + 1:
            # A failure's traceback keeps all that the test had.
            set_outcome(reports[-1], _check(item, reports, mark) if has_passed else Outcome.UNCHECKED)
        _end_wider_fixtures(item, nextitem, reports[-1])
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True


def _check(item: pytest.Item, reports: list[pytest.TestReport], mark: int) -> Outcome:
    try:
        allow_bytes, is_skipped = _options(item)
    except (TypeError, ValueError) as error:
        _fail(reports[1], f"culeak: bad marker: {error}")
        return Outcome.UNCHECKED
    if is_skipped:
        return Outcome.UNCHECKED
    try:
        leaks = _lasting_leaks(item, mark, allow_bytes)
    except RepeatFailed:
        return Outcome.UNREPEATABLE
    if not exceeds(leaks, allow_bytes):
        return Outcome.CLEAN
    advice = "If that is meant, mark it with @pytest.mark.culeak(allow_bytes=N) or @pytest.mark.culeak(skip=True)."
    _fail(reports[1], f"{describe('culeak: this test keeps {} each time it runs', leaks)}\n\n{advice}")
    return Outcome.LEAKED


def _options(item: pytest.Item) -> tuple[int, bool]:
    def culeak(*, allow_bytes: int = 0, skip: bool = False) -> tuple[int, bool]:
        check_allowance(allow_bytes)
        return allow_bytes, skip

    culeak.__qualname__ = "pytest.mark.culeak"
    marker = item.get_closest_marker("culeak")
    return culeak(*marker.args, **marker.kwargs) if marker else culeak()


def _lasting_leaks(item: pytest.Item, mark: int, allow_bytes: int) -> list[Leak]:
    """Most tests leave nothing, and cost neither a collection nor a repeat."""
    if not _library.kept(mark).sites:
        return []
    settle()
    if not _library.kept(mark).sites:
        return []
    for number in range(MOST_REPEATS):
        stretch = Stretch()
        if not repeat(item):
            raise RepeatFailed
        # The first repeat frees what pytest still had of earlier tests, which could make up for a leak.
        if number == 0 and _library.kept(stretch.mark).sites and stretch.has_freed():
            continue
        if not stretch.has_risen():
            return []
        if allow_bytes and 0 < sum(row.size for row in stretch.surplus()) <= allow_bytes:
            return []
    return find_leaks(stretch, is_warm=True, variables=_fixtures(item))


def _fixtures(item: pytest.Item) -> dict[str, object]:
    """Those of a wider scope, which are still there."""
    known = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    results = {name: definitions[-1].cached_result for name, definitions in known.items() if definitions}
    return {f"the fixture {name}": result[0] for name, result in results.items() if result}


def _fail(report: pytest.TestReport, text: str) -> None:
    report.outcome, report.longrepr = "failed", text


def _end_wider_fixtures(item: pytest.Item, nextitem: pytest.Item | None, report: pytest.TestReport) -> None:
    """What they print or raise goes in the report of the test's teardown, as it would have."""
    capture = item.config.pluginmanager.getplugin("capturemanager")
    known_sections = len(item._report_sections)
    with capture.item_capture("teardown", item) if capture else nullcontext():
        call = pytest.CallInfo.from_call(
            lambda: item.session._setupstate.teardown_exact(nextitem),
            "teardown",
            reraise=(pytest.exit.Exception, KeyboardInterrupt),
        )
    report.sections += [(f"Captured {key} {when}", text) for when, key, text in item._report_sections[known_sections:]]
    if call.excinfo is not None and report.passed:
        failure = pytest.TestReport.from_item_and_call(item, call)
        report.outcome, report.longrepr = failure.outcome, failure.longrepr
