"""Runs one module of CPython's own tests, and writes the outcome of each test to outcomes.txt."""

import sys
import unittest
from pathlib import Path


class Outcomes(unittest.TestResult):
    def __init__(self):
        super().__init__()
        self.started = []

    def startTest(self, test):
        self.started.append(test.id())


outcomes = Outcomes()
unittest.defaultTestLoader.loadTestsFromName(f"test.{sys.argv[1]}").run(outcomes)
lines = [f"ran {name}" for name in outcomes.started]
lines += [f"skipped {test.id()}" for test, _ in outcomes.skipped]
for test, trace in outcomes.failures + outcomes.errors:
    lines.append(f"failed {test.id()}")
    print(trace, file=sys.stderr)
Path("outcomes.txt").write_text("\n".join(lines))
