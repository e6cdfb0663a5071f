"""Finds the paths by which the program still reaches its GPU memory."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from .. import _library
from .._library import Table
from . import pytorch
from .effort import Effort, Exhausted, check_time, now
from .pause import CAN_PAUSE_OTHERS, others_paused
from .roots import Root
from .search import Search
from .steps import Namer
from .vote import Path, common_paths

THOROUGH = Effort(short_seconds=2.0, long_seconds=2.5, least_lacking=1)
PATHS_PER_SITE = 200


class Answer(NamedTuple):
    site: int
    objects: int
    size: int
    paths: list[Path]
    """Empty if the holder is unknown."""

    def holder(self) -> str:
        """As JSON, which is how the library takes it. A name may hold half of a surrogate pair."""
        text = json.dumps({"paths": [[step.as_json() for step in path] for path in self.paths]}, ensure_ascii=False)
        return text.encode(errors="replace").decode()


class Result(NamedTuple):
    answers: list[Answer]
    """A site is left out if the time ran out first."""
    long_seconds: float
    """What was spent on the long ways."""


def name_holders(table: Table, variables: Mapping[str, object]) -> dict[int, str]:
    """By site. `variables` are further places to start from."""
    with others_paused(THOROUGH.seconds):
        answers = _search(table, [Root(dict(variables))], THOROUGH, now()).answers if _is_safe() else []
    return {answer.site: _library.describe_holder(answer.holder()) for answer in answers if answer.paths}


def record_holders(effort: Effort, roots: Sequence[Root] = ()) -> None:
    with others_paused(effort.seconds):
        record_in_pause(effort, only_grown=False, roots=roots)


def record_in_pause(effort: Effort, *, only_grown: bool, roots: Sequence[Root] = ()) -> float:
    """Writes the holders to the record. Returns the seconds that were spent on the long ways."""
    began = now()
    if not _is_safe():
        return 0.0
    result = _search(_library.begin_search(only_grown), roots, effort, began)
    for answer in result.answers:
        _library.set_holder(answer.site, answer.objects, answer.size, answer.holder())
    return result.long_seconds


def _is_safe() -> bool:
    return (CAN_PAUSE_OTHERS or len(sys._current_frames()) == 1) and not pytorch.is_in_backward()


def _search(table: Table, roots: Sequence[Root], effort: Effort, began: float) -> Result:
    """All references to the program's objects end with this call."""
    search = Search(table, effort, began)
    with pytorch.plain_tensors():
        try:
            is_whole = search.run(roots)
            long_seconds = now() - search.turned if search.turned else 0.0
            return Result(_answers(search, is_whole, began + effort.seconds), long_seconds)
        finally:
            search.tree.release()


def _answers(search: Search, is_whole: bool, deadline: float) -> list[Answer]:
    """The largest sites first, in case there is no time for all."""
    tally, namer, answers = search.tally, Namer(search.kinds), []
    with suppress(Exhausted):
        for site in sorted(tally.sizes, key=tally.sizes.__getitem__, reverse=True):
            leaves = tally.found[site]
            shown = min(len(leaves), PATHS_PER_SITE) if 2 * len(leaves) >= tally.counts[site] else 0
            paths = []
            for number in range(shown):
                check_time(deadline)
                paths.append(namer.steps(search.trail(leaves[number * len(leaves) // shown])))
            if paths or is_whole:
                answers.append(Answer(site, tally.counts[site], tally.sizes[site], common_paths(paths)))
    return answers
