"""Like holders.py, with real PyTorch tensors."""

import threading
import warnings

import torch
from simarray import LARGE, tensor

warnings.simplefilter("error")
is_over = False
threading.Thread(target=threading.Event().wait, daemon=True).start()


class Watchful(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        assert not is_over or print("touched")
        return super().__torch_function__(function, types, args, kwargs)


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(context, weight, factor):
        context.save_for_backward(factor)
        return weight * factor


def unpack(saved):
    print("touched")
    return saved


weight, model = torch.ones(LARGE // 4, requires_grad=True), torch.nn.Module()
model.layers = torch.nn.ModuleList(torch.nn.Module() for _ in range(40))
total, losses, custom, views, watched, leaves = 0, [], 0, [], [], []
strange = [torch.ones(3).to_sparse(), torch.ones(3, device="meta"), torch.nn.UninitializedParameter()]
for layer in model.layers:
    total = total + (weight * tensor(LARGE)).sum()  # the autograd graph of total
    with torch.autograd.graph.saved_tensors_hooks(lambda saved: saved, unpack):
        losses.append((weight * tensor(LARGE)).sum())  # the autograd graph of losses[…]
    custom = custom + Scale.apply(weight, tensor(LARGE))  # the autograd graph of custom
    views.append(tensor(LARGE)[-24:])  # views[…]
    watched.append(tensor(LARGE).as_subclass(Watchful))  # watched[…]
    layer.weight = torch.nn.Parameter(tensor(LARGE))  # model.layers[…].weight
    leaves.append(torch.ones(LARGE // 4, requires_grad=True))
    leaves[-1].grad = tensor(LARGE)  # leaves[…].grad
optimizer = torch.optim.SGD(model.parameters())
optimizer.state.update({parameter: {} for parameter in model.parameters()})
is_over = True
