"""Finds the paths by which the program still reaches its GPU memory."""

from __future__ import annotations

import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .. import _library
from .._library import Table
from . import pytorch
from .pause import CAN_PAUSE_OTHERS, others_paused
from .roots import Root
from .search import Effort, Search
from .steps import Namer
from .vote import common_path

THOROUGH = Effort(short_seconds=2.0, long_seconds=3.0, least_lacking=1)
PATHS_PER_SITE = 200


class Answer(NamedTuple):
    site: int
    objects: int
    size: int
    path: str
    """Empty if the holder is unknown."""


def name_holders(table: Table, variables: Mapping[str, object]) -> dict[int, str]:
    """By site. `variables` are further places to start from."""
    with others_paused(THOROUGH.seconds):
        if not _is_safe():
            return {}
        answers, _ = _search(table, [Root("", variables)], THOROUGH)
    return {answer.site: answer.path for answer in answers if answer.path}


def record_holders(effort: Effort, *, only_grown: bool = False, roots: Sequence[Root] = ()) -> tuple[float, float]:
    """Writes the holders to the record. Returns for how long the short ways and the long ones held the program up."""
    with others_paused(effort.seconds):
        began, turned = time.monotonic(), None
        if _is_safe():
            answers, turned = _search(_library.begin_search(only_grown), roots, effort)
            for answer in answers:
                _library.set_holder(*answer)
        ended = time.monotonic()
    return (turned or ended) - began, ended - (turned or ended)


def _is_safe() -> bool:
    return (CAN_PAUSE_OTHERS or len(sys._current_frames()) == 1) and not pytorch.is_in_backward()


def _search(table: Table, roots: Sequence[Root], effort: Effort) -> tuple[list[Answer], float | None]:
    """A site is left out if the time ran out first. All references to the program's objects end with this call."""
    search = Search(table, effort)
    with pytorch.plain_tensors():
        is_whole = search.run(roots)
        found: dict[int, list[object]] = defaultdict(list)
        for row, leaf in search.found.items():
            found[table.sites[row]].append(leaf)
        namer, answers = Namer(search.kinds), []
        for site, count in search.counts.items():
            leaves = found[site] if 2 * len(found[site]) >= count else []
            shown = min(len(leaves), PATHS_PER_SITE)
            paths = [namer.steps(search.trail(leaves[number * len(leaves) // shown])) for number in range(shown)]
            if paths or is_whole:
                answers.append(Answer(site, count, search.sizes[site], common_path(paths) if paths else ""))
    return answers, search.turned
