"""Starts pytest again under the library, which cannot be added to a running process."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

import pytest

from .. import _library
from .._command import find_command
from .._places import PACKAGE


def ensure_library(config: pytest.Config) -> None:
    if _library.is_loaded() or not _is_whole_program(config):
        return
    try:
        done = subprocess.run([find_command(), "lib"], capture_output=True, check=False)
    except OSError as error:
        raise pytest.UsageError(f"--culeak: {error}") from None
    if done.returncode != 0:
        raise pytest.UsageError(f"--culeak: {os.fsdecode(done.stderr).strip()}")
    library, preloads = os.fsdecode(done.stdout).rstrip("\n"), os.environ.get("LD_PRELOAD", "")
    if library in preloads:
        raise pytest.UsageError(f"--culeak: this Python did not load {library}; is it static, or for another libc?")
    environment = {
        # The tests' own failures are the report, and decide the exit status.
        "CULEAK_REPORT": "none",
        **os.environ,
        "LD_PRELOAD": ":".join(filter(None, [preloads, library])),
        "PYTHONPATH": ":".join(filter(None, [f"{PACKAGE}_startup", os.environ.get("PYTHONPATH")])),
    }
    sys.stdout.flush()
    sys.stderr.flush()
    # `sys.argv` lacks the interpreter's own options.
    arguments = Path("/proc/self/cmdline").read_bytes().split(b"\0")[1:-1]
    os.execve(sys.executable, [os.fsencode(sys.executable), *arguments], environment)


def require_library() -> None:
    if not _library.is_loaded():
        raise pytest.UsageError(
            "--culeak cannot start this process again under culeak's library, as it does for the pytest command. "
            "Start it with `culeak run -- python PROGRAM`."
        )


def _is_whole_program(config: pytest.Config) -> bool:
    """A script that calls `pytest.main` must not have what it did before done twice."""
    program = Path(sys.argv[0]) if sys.argv else Path()
    is_pytest = program.name in ("pytest", "py.test", "pytest-3") or program.match("pytest/__main__.py")
    return is_pytest and list(config.invocation_params.args) == sys.argv[1:]
