"""The lines at the end of the run. With pytest-xdist, the outcomes arrive inside the workers' reports."""

from __future__ import annotations

import enum
from collections import defaultdict
from typing import Any

import pytest


class Outcome(enum.Enum):
    """Of a test that used CUDA."""

    CLEAN = "clean"
    LEAKED = "leaked"
    UNCHECKED = "unchecked"
    UNREPEATABLE = "unrepeatable"


def set_outcome(report: pytest.TestReport, outcome: Outcome) -> None:
    vars(report)["culeak"] = outcome.value


class Summary:
    def __init__(self) -> None:
        self._tests: dict[Outcome, list[str]] = defaultdict(list)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if "culeak" in vars(report):
            self._tests[Outcome(vars(report)["culeak"])].append(report.nodeid)

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        if config.getoption("collectonly"):
            return
        used = sum(map(len, self._tests.values()))
        clean, leaked = len(self._tests[Outcome.CLEAN]), len(self._tests[Outcome.LEAKED])
        if used == 0:
            terminalreporter.write_line("culeak: no test used CUDA, so nothing was checked", yellow=True)
        else:
            unchecked = f", {used - clean - leaked} not checked" * (used > clean + leaked)
            tests = f"{used} test{'s' * (used != 1)}"
            terminalreporter.write_line(f"culeak: {tests} used CUDA: {leaked} leaked, {clean} clean{unchecked}")
        for test in dict.fromkeys(map(_without_parameters, self._tests[Outcome.UNREPEATABLE])):
            terminalreporter.write_line(f"culeak: {test} was not checked: it fails when it is run again", yellow=True)


def _without_parameters(test: str) -> str:
    """They are the program's data, and pytest itself does not print them for a test that passes."""
    name, bracket, _ = test.partition("[")
    return f"{name}[…]" if bracket else name
