"""The steps from one object to the next, as the record keeps them. The library masks them, and puts them into words."""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Sequence
from types import CellType, CoroutineType
from typing import Any, NamedTuple

from .._places import is_users
from . import pytorch
from .arrays import INTERFACE
from .fields import Field, fields_of, frame_of
from .frames import file_of, function_name
from .kinds import Kind, Kinds
from .roots import CYCLE, GLOBAL, LOCAL, Root

LONGEST_KEY = 40
LARGEST_KEY = 10**12
MOST_KEPT_FIELDS = 100_000
CACHED_FUNCTION = type(functools.lru_cache(len))
MODULE_DICTS = ("_modules", "_parameters", "_buffers")


class Step(NamedTuple):
    """The fields are those of the record's `Step`, and a kind of step leaves out the ones that it does not have."""

    step: str
    name: str | None = None
    function: str | None = None
    module: str | None = None
    limit: int | None = None

    @property
    def general(self) -> Step:
        """What stands for this step where paths differ only in a key."""
        return ITEM if self.step == ITEM.step else self

    def as_json(self) -> dict[str, str | int]:
        return {field: value for field, value in zip(self._fields, self) if value is not None}


ITEM = Step("item")
ELSEWHERE = Step("elsewhere")
GRAPH = Step("autograd_graph")
CACHE = Step("cache")
TRACEBACK = Step("traceback")
# What lies beyond these would tell a user nothing more.
LAST_STEPS = (ELSEWHERE, GRAPH, CACHE)


class Route(NamedTuple):
    trail: Sequence[object]
    steps: list[Step]
    lengths: list[int]
    """For each object of the trail, as far as it is named, how many steps lead to it."""

    def object_after(self, steps: int) -> object:
        return next((one for one, length in zip(self.trail, self.lengths) if length >= steps), None)


class Namer:
    def __init__(self, kinds: Kinds) -> None:
        self._kinds = kinds
        self._fields: dict[int, dict[int, Field]] = {}
        self._kept_fields = 0

    def route(self, trail: Sequence[object]) -> Route:
        """A coroutine that waits is no root, and the way to it is through its event loop, which says nothing."""
        route = self.whole_route(trail)
        is_lost = route.steps[-1:] == [ELSEWHERE] and not any(step.step == ITEM.step for step in route.steps)
        # `asyncio.run` has the main coroutine in a variable.
        starts = [1] if route.steps and route.steps[0].step == LOCAL and len(trail) > 2 else []
        for start in [*starts, *(range(len(route.lengths) - 1, len(trail) - 1) if is_lost else ())]:
            frame = frame_of(trail[start]) if type(trail[start]) is CoroutineType else None
            if frame is not None and is_users(file_of(frame)):
                inner = self.whole_route(trail[start:])
                if inner.steps and inner.steps[0].step == "frame_local":
                    return inner._replace(steps=[inner.steps[0]._replace(step=LOCAL), *inner.steps[1:]])
        return route

    def whole_route(self, trail: Sequence[object]) -> Route:
        steps: list[Step] = []
        lengths = [0]
        # Set while the parent is a dict whose keys are this object's attributes.
        owner: object = None
        for parent, child in zip(trail, trail[1:]):
            field = self._field(parent, child)
            if owner is None:
                owner = parent
            elif field is not None:
                field = Field(field.name)
            if field == Field(INTERFACE) or (steps and steps[-1] in LAST_STEPS):
                break
            if field is None or not _opens_attributes(owner, field, child):
                steps += filter(None, [_bound(parent, child), self._step(parent, child, field)])
                owner = None
            if len(steps) > 3 and steps[-1] == steps[-2] == steps[-3] != ITEM:
                steps[-2:] = [ELSEWHERE]
            lengths.append(len(steps))
        return Route(trail, steps, lengths)

    def _field(self, parent: object, child: object) -> Field | None:
        # The root of a path into garbage is made for that path alone, so its id comes again.
        if id(parent) not in self._fields or (type(parent) is Root and parent.kind == CYCLE):
            if self._kept_fields > MOST_KEPT_FIELDS:
                self._fields, self._kept_fields = {}, 0
            self._fields[id(parent)] = fields_of(parent)
            self._kept_fields += len(self._fields[id(parent)])
        return self._fields[id(parent)].get(id(child))

    def _step(self, parent: Any, child: object, field: Field | None) -> Step | None:
        cls, kind, next_kind = type(parent), self._kinds.of(parent), self._kinds.of(child)
        if kind is Kind.ROOT:
            return _first_step(parent, str(field.name) if field else "…")
        if kind is Kind.GRAPH_NODE or (kind, next_kind) == (Kind.TENSOR, Kind.GRAPH_NODE):
            return GRAPH
        if next_kind is Kind.TRACEBACK and issubclass(cls, BaseException):
            return TRACEBACK
        if cls is CellType or next_kind is Kind.FRAME:
            return None
        if cls is CACHED_FUNCTION:
            return CACHE
        if field is None:
            return ITEM if issubclass(cls, (list, tuple, set, frozenset, deque, dict)) else ELSEWHERE
        if (frame := frame_of(parent)) is not None:
            return Step("frame_local", str(field.name), function=function_name(frame))
        if kind is Kind.FUNCTION and type(child) is CellType:
            return Step("closure", str(field.name))
        return _named(field)


def _first_step(root: Root, variable: str) -> Step:
    if root.kind == CYCLE:
        return Step(CYCLE, root.scope)
    return (
        Step(LOCAL, variable, function=root.scope) if root.kind == LOCAL else Step(GLOBAL, variable, module=root.scope)
    )


def _bound(parent: Any, child: object) -> Step | None:
    """A function's cache is meant to keep its results. What its keys keep, which are tuples, it keeps by accident."""
    limit = None
    if issubclass(type(parent), deque):
        limit = vars(deque)["maxlen"].__get__(parent)
    elif type(parent) is CACHED_FUNCTION and not issubclass(type(child), (tuple, dict)):
        limit = vars(CACHED_FUNCTION)["cache_info"](parent).maxsize
    return None if limit is None else Step("bound", limit=limit)


def _opens_attributes(owner: object, field: Field, child: object) -> bool:
    is_for_attributes = field.name == "__dict__" or (
        field.name in MODULE_DICTS and pytorch.is_module_class(type(owner))
    )
    return is_for_attributes and not field.is_item and issubclass(type(child), dict)


def _named(field: Field) -> Step:
    name = field.name
    if isinstance(name, str) and not field.is_item and name.isidentifier():
        return Step("attribute", name)
    if name is None or not _is_short(name):
        return ITEM
    is_position = isinstance(name, str) and not field.is_item and name.isdecimal()
    return Step(ITEM.step, str(name) if is_position else repr(name))


def _is_short(key: str | int) -> bool:
    return len(key) <= LONGEST_KEY if isinstance(key, str) else abs(key) < LARGEST_KEY
