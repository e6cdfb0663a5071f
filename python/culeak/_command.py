"""Finding the `culeak` command."""

from __future__ import annotations

import shutil
from importlib import metadata
from pathlib import Path


def find_command() -> str:
    """The one that was installed with this package comes first, since its folder need not be on PATH."""
    files = (file for package in metadata.distributions(name="culeak") for file in package.files or ())
    own = (Path(str(file.locate())) for file in files if file.name == "culeak")
    command = next((str(path) for path in own if path.is_file()), None) or shutil.which("culeak")
    if command is None:
        raise FileNotFoundError("the culeak command is neither beside its Python package nor on PATH")
    return command
