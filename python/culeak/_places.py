"""Telling the user's files from installed ones."""

from __future__ import annotations

import os

PACKAGE = os.path.dirname(__file__) + os.sep
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


def is_in_package(file: str) -> bool:
    return "/site-packages/" in file or "/dist-packages/" in file


def is_users(file: str) -> bool:
    return not (is_in_package(file) or file.startswith((PACKAGE, STANDARD_LIBRARY, "<frozen ")))
