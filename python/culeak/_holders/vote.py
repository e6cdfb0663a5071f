"""From the paths to a site's objects, to the one holder that they agree on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from .steps import ELSEWHERE, Step

MOST_BRANCHES = 3
BRANCHES_SHARE = 0.8
MOST_STEPS = 12

Path = Sequence[Step]


def common_path(paths: Sequence[Path]) -> str:
    """Follows the paths for as long as most go the same way. Empty if they do not even start so."""
    return _follow(paths, 0, "", may_branch=True)


def _follow(paths: Sequence[Path], depth: int, text: str, may_branch: bool) -> str:
    majority = len(paths) // 2 + 1
    while True:
        ways: dict[tuple[str, str] | None, list[Path]] = defaultdict(list)
        for path in paths:
            ways[path[depth].general if depth < len(path) else None].append(path)
        groups = sorted(ways.values(), key=len, reverse=True)[:MOST_BRANCHES]
        if len(groups[0]) < majority or depth == MOST_STEPS:
            break
        paths = groups[0]
        if depth == len(paths[0]):
            return text
        text = paths[0][depth].after(text, is_exact=len({path[depth] for path in paths}) == 1)
        depth += 1
    if may_branch and depth < MOST_STEPS and sum(map(len, groups)) >= BRANCHES_SHARE * len(paths):
        return " and ".join(sorted(_follow(group, depth, text, may_branch=False) for group in groups))
    return text and ELSEWHERE.after(text, is_exact=True)
