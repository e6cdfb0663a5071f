"""Reading tensors and autograd graphs without running the program's code or changing them."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from types import FrameType
from typing import Any

from .frames import other_threads, running_frames

# Not only `torch.autograd` makes it: Megatron does too.
ENGINE_CALL = {"_execution_engine", "run_backward"}
# Where a thread such as a progress bar's spends its life.
IDLE_PLACES = (("threading", "wait"), ("selectors", "select"))


class BackwardBegun(Exception):
    """On another thread, during the search."""


def _core() -> Any:
    return sys.modules.get("torch._C")


def _tensor_base() -> Any:
    return getattr(_core(), "TensorBase", None) or getattr(_core(), "_TensorBase", None)


def is_tensor_class(cls: type) -> bool:
    return _tensor_base() is not None and issubclass(cls, _tensor_base())


def is_module(value: object) -> bool:
    base = getattr(sys.modules.get("torch.nn.modules.module"), "Module", None)
    return base is not None and issubclass(type(value), base)


def is_in_backward() -> bool:
    """The engine changes graphs and gradients without the GIL, so they cannot be read meanwhile."""
    return any(ENGINE_CALL.issubset(frame.f_code.co_names) for frame in running_frames())


def _are_others_idle() -> bool:
    return all((top.f_globals.get("__name__"), top.f_code.co_name) in IDLE_PLACES for top in other_threads())


def plain_tensors() -> AbstractContextManager[object]:
    """No subclass or mode gets to handle what this thread asks of a tensor."""
    guard: AbstractContextManager[object] = getattr(_core(), "DisableTorchFunction", nullcontext)()
    return guard


class Reader:
    def __init__(self) -> None:
        self._base = _tensor_base()
        # `data_ptr` makes a copy of a lazy clone.
        self._pointer: Any = getattr(self._base, "const_data_ptr", None) or getattr(self._base, "data_ptr", None)
        self._plain_dispatch = getattr(_core(), "_disabled_torch_dispatch_impl", None)
        self._saved_names: dict[type, list[str]] = {}
        self._others: list[FrameType] = []

    def address(self, tensor: object) -> int:
        """A tensor with a dispatch of its own keeps its data in others, among its attributes."""
        is_plain = getattr(type(tensor), "__torch_dispatch__", self._plain_dispatch) is self._plain_dispatch
        return int(self._pointer(tensor)) if is_plain else 0

    def gradient(self, tensor: object) -> object:
        """`zero_grad` gives up the GIL while a freed gradient is still in its field. Any but a leaf would warn."""
        return self._base.grad.__get__(tensor) if _are_others_idle() and self._base.is_leaf.__get__(tensor) else None

    def graph(self, tensor: object) -> object:
        self._require_no_backward()
        try:
            return self._base.grad_fn.__get__(tensor)
        except RuntimeError:  # A view whose base has since been changed.
            return None

    def beyond(self, node: Any) -> list[object]:
        """`_raw_saved_*` and not `_saved_*`, which would run unpack hooks, and so a checkpoint's whole forward pass."""
        self._require_no_backward()
        cls = type(node)
        if cls not in self._saved_names:
            self._saved_names[cls] = [name for name in dir(cls) if name.startswith("_raw_saved_")]
        reached: list[object] = []
        # A custom function's context can outlive its node.
        with suppress(RuntimeError):
            reached += [function for function, _ in node.next_functions]
        for name in self._saved_names[cls]:
            # They are gone after a backward pass, and have no `data` before PyTorch 2.8.
            with suppress(RuntimeError, AttributeError):
                saved = getattr(node, name)
                reached += [one.data for one in (saved if type(saved) is tuple else [saved]) if one is not None]
        if cls.__name__ == "AccumulateGrad":
            reached.append(node.variable)
        return reached

    def _require_no_backward(self) -> None:
        """An array's interface can give up the GIL, and so let the program go on."""
        earlier, self._others = self._others, other_threads()
        if earlier != self._others and is_in_backward():
            raise BackwardBegun
