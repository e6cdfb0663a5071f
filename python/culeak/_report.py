"""The report of the running process."""

from __future__ import annotations

import os

from . import _library
from ._holders import THOROUGH, record_holders


class ReportError(RuntimeError):
    """The `culeak` command could not make a report."""

    __module__ = "culeak"


class Report:
    """A notebook shows its `html`, and a terminal its `text`."""

    def __init__(self, text: str, html: str | None) -> None:
        self.text = text
        self.html = html

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_html_(self) -> str | None:
        from html import escape

        # The frame keeps the page's script and style apart from the notebook's.
        frame = '<iframe sandbox="allow-scripts" style="width:100%;height:720px;border:0" srcdoc="{}"></iframe>'
        # Without this base, a link within the page would load the notebook into the frame.
        return None if self.html is None else frame.format(escape(self.html + '<base href="about:srcdoc">'))


def report(*, holders: bool = True) -> Report:
    """The report as it is now. With `holders`, first searches for what keeps the memory alive."""
    import subprocess

    from ._command import find_command

    _library.require()
    if _library.mark() == 0:
        return Report("culeak: this process has not used CUDA yet\n", None)
    if holders:
        record_holders(THOROUGH)
    done = subprocess.run(
        [find_command(), "report", "--format=html", "--report=stderr", str(os.getpid())],
        env={**os.environ, "CULEAK_ERROR_EXITCODE": ""},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        raise ReportError(done.stderr.strip())
    return Report(done.stderr, done.stdout)
