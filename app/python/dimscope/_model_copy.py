"""Calls a copy of a model, so that the script's own stays as it is, without a second set of weights if it can."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from dimscope._tensors import has_data


def _written_by(operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[Any]:
    for position, argument in enumerate(operator._schema.arguments):
        if argument.alias_info and argument.alias_info.is_write:
            yield from pytree.tree_leaves(args[position] if position < len(args) else kwargs.get(argument.name))


class _ReadOnly(TorchDispatchMode):
    """Raises before an operator writes to one of the tensors, or to any view of one."""

    def __init__(self, tensors: list[torch.Tensor]) -> None:
        super().__init__()
        self._storages = {tensor.untyped_storage() for tensor in tensors}

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        for tensor in _written_by(operator, args, kwargs or {}):
            if has_data(tensor) and tensor.untyped_storage() in self._storages:
                raise PermissionError("the model writes to a weight")
        return operator(*args, **(kwargs or {}))


def call_copy(model: Any, call: Callable[[Any], Any]) -> Any:
    """Returns what `call` makes of a copy. It is called a second time if the model needs weights of its own."""
    weights = [weight for weight in model.parameters() if has_data(weight)]
    shared = {id(weight): torch.nn.Parameter(weight.detach(), weight.requires_grad) for weight in weights}
    try:
        twin = copy.deepcopy(model, shared)
        with _ReadOnly(weights):
            return call(twin)
    except Exception:  # A write, or an operator that cannot be watched, such as torch.cond.
        return call(copy.deepcopy(model))
