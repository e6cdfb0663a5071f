"""Reading tensors and autograd graphs without running the program's code or changing them."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext, suppress
from types import GetSetDescriptorType, MethodDescriptorType
from typing import Any, NamedTuple

from .classes import ABSENT, attributes_of, bases_of, class_attribute, name_of, native_getter
from .frames import other_threads, running_frames
from .roots import module_name, module_variable

# Not only `torch.autograd` makes it: Megatron does too.
ENGINE_CALL = {"_execution_engine", "run_backward"}
# Where a thread such as a progress bar's spends its life.
IDLE_PLACES = (("threading", "wait"), ("selectors", "select"))
# The method of a `CUDAGraph` that gives its executable graph.
GRAPH_HANDLE = "raw_cuda_graph_exec"


class BackwardBegun(Exception):
    """On another thread, during the search."""


def _core(name: str) -> Any:
    return module_variable("torch._C", name)


def _tensor_base() -> Any:
    base = _core("TensorBase")
    return _core("_TensorBase") if base is None else base


def _derives(cls: type, base: object) -> bool:
    return id(base) in map(id, bases_of(cls))


def is_tensor_class(cls: type) -> bool:
    return _derives(cls, _tensor_base())


def is_module_class(cls: type) -> bool:
    return _derives(cls, module_variable("torch.nn.modules.module", "Module"))


def is_parameter_class(cls: type) -> bool:
    return _derives(cls, module_variable("torch.nn.parameter", "Parameter"))


def is_in_backward() -> bool:
    """The engine changes graphs and gradients without the GIL, so they cannot be read meanwhile."""
    return any(ENGINE_CALL.issubset(frame.f_code.co_names) for frame in running_frames())


def _are_others_idle() -> bool:
    return all((module_name(top.f_globals), top.f_code.co_name) in IDLE_PLACES for top in other_threads())


def plain_tensors() -> AbstractContextManager[object]:
    """No subclass or mode gets to handle what this thread asks of a tensor."""
    guard: AbstractContextManager[object] = (_core("DisableTorchFunction") or nullcontext)()
    return guard


class Reader:
    """It uses only the getters that PyTorch has in C++, whatever a subclass or a patch has put in their place."""

    def __init__(self) -> None:
        self._base = _tensor_base()
        self._plain_dispatch = _core("_disabled_torch_dispatch_impl")
        self._is_plain: dict[int, bool] = {}
        self._getters: dict[int, NodeGetters] = {}
        self._others: list[tuple[int, int, int]] = []
        self.has_missed_saved = False
        """Whether a graph had a saved tensor that could not be read."""

    def address(self, tensor: object) -> int:
        """A tensor with a dispatch of its own keeps its data in others, among its attributes."""
        methods = attributes_of(self._base)
        # `data_ptr` makes a copy of a lazy clone.
        pointer = methods.get("const_data_ptr", methods["data_ptr"])
        return int(pointer(tensor)) if type(pointer) is MethodDescriptorType and self._has_plain_dispatch(tensor) else 0

    def own_bytes(self, tensor: object) -> int | None:
        """Those of its elements, which for a view are fewer than its storage's."""
        try:
            size = self._field(tensor, "nbytes")
        except RuntimeError:  # It is sparse.
            return None
        return size if type(size) is int else None

    def gradient(self, tensor: object) -> object:
        """`zero_grad` gives up the GIL while a freed gradient is still in its field. Any but a leaf would warn."""
        return self._field(tensor, "grad") if _are_others_idle() and self._field(tensor, "is_leaf") else None

    def graph(self, tensor: object) -> object:
        self._require_no_backward()
        # A view's node is made again if its base has changed, and that goes through the dispatch.
        if not self._has_plain_dispatch(tensor) and self._field(tensor, "_base") is not None:
            return None
        try:
            return self._field(tensor, "grad_fn")
        except RuntimeError:  # A view whose base has since been changed.
            return None

    def beyond(self, node: Any) -> list[object]:
        self._require_no_backward()
        cls = type(node)
        getters = self._getters.get(id(cls)) or self._getters.setdefault(id(cls), _node_getters(cls))
        reached: list[object] = []
        # A custom function's context can outlive its node.
        with suppress(RuntimeError):
            reached += [function for function, _ in getters.next_functions.__get__(node)]
        for getter in getters.saved:
            reached += self._saved(getter, node)
        if getters.variable is not None:
            reached.append(getters.variable.__get__(node))
        return reached

    def _saved(self, getter: Any, node: object) -> list[object]:
        try:
            saved = getter.__get__(node)
            return [one.data for one in (saved if type(saved) is tuple else [saved]) if one is not None]
        except RuntimeError:  # They are gone after a backward pass.
            return []
        except AttributeError:  # They have no `data` before PyTorch 2.8.
            self.has_missed_saved = True
            return []

    def _field(self, tensor: object, name: str) -> Any:
        getter = attributes_of(self._base).get(name)
        return getter.__get__(tensor) if type(getter) is GetSetDescriptorType else None

    def _has_plain_dispatch(self, tensor: object) -> bool:
        cls = type(tensor)
        if id(cls) not in self._is_plain:
            dispatch = class_attribute(cls, "__torch_dispatch__")
            self._is_plain[id(cls)] = dispatch is ABSENT or dispatch is self._plain_dispatch
        return self._is_plain[id(cls)]

    def _require_no_backward(self) -> None:
        """If the pause is broken, the program goes on. Its threads are then seen to have moved."""
        earlier, self._others = self._others, [(id(top), id(top.f_code), top.f_lasti) for top in other_threads()]
        if earlier != self._others and is_in_backward():
            raise BackwardBegun


class NodeGetters(NamedTuple):
    next_functions: Any
    saved: list[Any]
    variable: Any


def _node_getters(cls: type) -> NodeGetters:
    """`_raw_saved_*` and not `_saved_*`, which would run unpack hooks, and so a checkpoint's whole forward pass."""
    attributes = (attribute for base in bases_of(cls) for attribute in attributes_of(base).values())
    getters = (attribute for attribute in attributes if type(attribute) is GetSetDescriptorType)
    return NodeGetters(
        next_functions=native_getter(cls, "next_functions"),
        saved=[getter for getter in getters if getter.__name__.startswith("_raw_saved_")],
        variable=native_getter(cls, "variable") if name_of(cls) == "AccumulateGrad" else None,
    )
