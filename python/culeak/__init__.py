"""Ask culeak about the GPU memory of this process. The program must have been started under its library.

PYTEST_DONT_REWRITE
"""

from ._block import LeakError, no_leaks
from ._leaks import Leak
from ._library import NotLoadedError
from ._report import Report, ReportError, report

__all__ = ["Leak", "LeakError", "NotLoadedError", "Report", "ReportError", "no_leaks", "report"]
