"""`python -m culeak` becomes the `culeak` command, so that its arguments, signals and exit status are the command's."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path

from ._command import find_command

# As a shell has them.
CANNOT_RUN, NOT_FOUND = 126, 127


def main() -> int:
    try:
        command = find_command()
    except FileNotFoundError as error:
        print(f"culeak: {error}. Install culeak with pip or cargo, or add its folder to PATH", file=sys.stderr)
        return NOT_FOUND
    # Python ignores these, and the command and the program that it runs would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execve(command, [command, *sys.argv[1:]], _environment())
    except OSError as error:
        print(f"culeak: cannot run {command}: {error.strerror}", file=sys.stderr)
        return CANNOT_RUN


def _environment() -> dict[bytes, bytes]:
    """Less the `LC_CTYPE` that Python sets for itself in the C locale."""
    try:
        at_start = Path("/proc/self/environ").read_bytes().split(b"\0")
    except OSError:
        return dict(os.environb)
    environment = {name: value for name, value in os.environb.items() if name != b"LC_CTYPE"}
    for name, _, value in (entry.partition(b"=") for entry in at_start):
        if name == b"LC_CTYPE":
            environment[name] = value
    return environment


if __name__ == "__main__":
    sys.exit(main())
