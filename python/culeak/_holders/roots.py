"""The variables at which paths start."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from types import FrameType, ModuleType

from .._places import is_users
from .frames import frames_of, label, local_variables

_namespace_of = vars(ModuleType)["__dict__"].__get__


class Root:
    """Variables whose names are shown after `prefix`."""

    __slots__ = ("prefix", "variables")

    def __init__(self, prefix: str, variables: Mapping[str, object]) -> None:
        self.prefix = prefix
        self.variables = variables


def module_roots(*, of_user: bool) -> list[Root]:
    roots = []
    for name, module in list(sys.modules.items()):
        # Asking a lazy module for an attribute would load it.
        if issubclass(type(module), ModuleType):
            namespace = _namespace_of(module)
            if is_users_namespace(namespace) == of_user:
                roots.append(Root(_prefix(name), namespace))
    return sorted(roots, key=lambda root: len(root.prefix))


def frame_roots(frames: Iterable[FrameType], *, of_user: bool) -> list[Root]:
    """With the user's globals, which are no module's under `runpy` or `exec`."""
    frames = [frame for frame in frames if is_users(frame.f_code.co_filename) == of_user]
    namespaces = {id(frame.f_globals): frame.f_globals for frame in frames if of_user}.values()
    namespaces_roots = [Root(_prefix(one.get("__name__")), one) for one in namespaces if _is_plain_script(one)]
    return namespaces_roots + [Root(label(frame), local_variables(frame)) for frame in frames]


def last_exception_root() -> Root:
    """A notebook or a prompt keeps the last exception, and with it all its frames."""
    return Root("sys.", {"last_value": vars(sys).get("last_value")})


def uncaught_exception_roots() -> list[Root]:
    """The variables of the frames that the exception ended, as they were when it was raised."""
    frames = frames_of(vars(sys).get("last_traceback"))
    return frame_roots(frames, of_user=True) + frame_roots(frames, of_user=False)


def is_users_module(name: object) -> bool:
    module = sys.modules.get(name) if type(name) is str else None
    return not issubclass(type(module), ModuleType) or is_users_namespace(_namespace_of(module))


def is_users_namespace(namespace: Mapping[str, object]) -> bool:
    file = namespace.get("__file__")
    return is_users(file) if type(file) is str else namespace.get("__name__") == "__main__"


def _is_plain_script(namespace: Mapping[str, object]) -> bool:
    """Generated code, such as a dataclass's methods, may run in a library's namespace."""
    return "__file__" not in namespace or is_users_namespace(namespace)


def _prefix(module: object) -> str:
    return f"{module}." if type(module) is str and module not in ("__main__", "__mp_main__") else ""
