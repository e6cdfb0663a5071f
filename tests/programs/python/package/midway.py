"""Searches while another thread is in the middle of native code, whose state is not fit to be read."""

import ctypes
import sys
import threading
import weakref

import culeak
import simarray

gate, stopped = threading.Lock(), threading.Event()


def stop(*_):
    stopped.set()
    with gate:
        pass


def holders_of(make, thread):
    """The thread, once started, stays in `stop` until the search is over."""
    with gate:
        try:
            with culeak.no_leaks():
                make()
        except culeak.LeakError as error:
            holders = [leak.holder for leak in error.leaks]
    thread.join()
    return holders


def start(thread):
    thread.start()
    stopped.wait()


class Owner:
    __slots__ = ("field",)


class Payload:
    pass


def dangling_field():
    """Cython lets go of a field's old value before it writes the new one."""
    owner, kept, lost, was_whole = Owner(), [], [], []
    owner.field = Payload()
    owner.field.part = Payload()
    part = weakref.ref(owner.field.part)
    death = weakref.ref(owner.field, lambda _: was_whole.append(stop() or part() is not None))
    field = ctypes.c_void_p.from_address(id(owner) + object.__basicsize__)

    def assign():
        ctypes.pythonapi.Py_DecRef(field)
        field.value = None

    def make():
        kept.append(simarray.Array(1 << 20))
        # It has no interface, so the search goes everywhere.
        lost.append(simarray.Memory())
        start(thread)

    thread = threading.Thread(target=assign)
    assert holders_of(make, thread) == ["dangling_field(): kept[…]", None]
    assert was_whole == [True], "the search has freed it a second time"
    assert death() is part() is None


def dying_gradient():
    """`zero_grad` frees each gradient before it empties the field."""
    import torch

    weight, kept = torch.ones(1024, requires_grad=True), []
    weight.grad = torch.ones(1024)
    death = weakref.ref(weight.grad, stop)

    def make():
        kept.append([simarray.tensor()])
        start(thread)

    thread = threading.Thread(target=lambda: setattr(weight, "grad", None))
    assert holders_of(make, thread) == ["dying_gradient(): kept[…][…]"]
    assert death() is None


def late_backward():
    """An audit hook lets go of the GIL, and a backward pass begins, by the way that Megatron takes."""
    import torch

    def hook(event, arguments):
        if event == "gc.get_referents" and arguments[0][0] is weight and not stopped.is_set():
            start(thread)

    def run():
        torch.autograd.Variable._execution_engine.run_backward(
            (losses[0],), (torch.ones(()),), True, False, (), True, True
        )

    def make():
        losses.append((weight * simarray.tensor()).sum())
        losses[0].register_hook(stop)

    weight, losses, thread = torch.ones(1024, requires_grad=True), [], threading.Thread(target=run)
    sys.addaudithook(hook)
    assert holders_of(make, thread) == [None], "the graph was read"


globals()[sys.argv[1]]()
