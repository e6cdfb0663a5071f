"""`pytest --culeak`. Without that flag, this only declares it and its marker."""

from __future__ import annotations

from collections.abc import Iterator

import pytest

MARKER = "culeak(allow_bytes=0, skip=False): under --culeak, let a test keep this much each run, or run it just once."


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--culeak", action="store_true", help="fail each test that keeps more on the GPU every time it runs"
    )


# Outermost, so that it comes before pytest takes over the standard streams.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    if early_config.known_args_namespace.culeak:
        from .restart import ensure_library

        ensure_library(early_config)
    yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", MARKER)
    if config.getoption("culeak"):
        from .checker import Checker
        from .restart import require_library
        from .summary import Summary

        require_library()
        config.pluginmanager.register(Checker(), "culeak-checker")
        config.pluginmanager.register(Summary(), "culeak-summary")
