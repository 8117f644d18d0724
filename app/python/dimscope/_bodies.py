"""Traces the Python body of an operator into core ATen, with no views and no mutation."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx import GraphModule, Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils import _pytree as pytree

from dimscope._values import Slot

_KEYS_THAT_SERVE_THE_CPU = ("CPU", "CompositeExplicitAutograd", "CompositeImplicitAutograd", "")
_LARGEST_FLOAT = torch.finfo(torch.float32).max


@dataclasses.dataclass
class Operand:
    dtype: torch.dtype
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    #: Of a small constant, which a body may read with `.item()`.
    contents: torch.Tensor | None = None

    def drawn(self, spread: int) -> torch.Tensor:
        """Wide integers may be indices, so they stay small."""
        if self.contents is not None:
            return self.contents.clone()
        values = torch.randn(self.sizes) * spread
        if not self.dtype.is_floating_point:
            values = (values * 20).clamp(-128, 127).to(torch.int8) if self.dtype.itemsize <= 2 else values > 0
        dense = torch.empty_like(torch.empty_strided(self.sizes, self.strides, dtype=self.dtype))
        return dense.copy_(values)


@dataclasses.dataclass
class OperatorCall:
    """Each tensor among the arguments is a Slot, which numbers one of the operands."""

    operator: Any
    args: Any
    kwargs: dict[str, Any]
    operands: list[Operand]

    def run_body(self, *tensors: torch.Tensor) -> list[Any]:
        def filled(value: Any) -> Any:
            if isinstance(value, float) and abs(value) > _LARGEST_FLOAT:
                return value * float("inf")  # Kernels refuse to narrow such a bound, which stands for none.
            return tensors[value.index] if isinstance(value, Slot) else value

        args, kwargs = pytree.tree_map(filled, (self.args, self.kwargs))
        on_cpu = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
        results: list[Any] = pytree.tree_leaves(self.operator.redispatch(on_cpu, *args, **kwargs))
        return results


def has_python_body(operator: Any) -> bool:
    """Only such a body may be run on fake or made-up tensors. One in C++ could crash on them."""
    name = operator.name().replace("::", "/")
    return any(f"{name}/{key}" in torch.library._impls for key in _KEYS_THAT_SERVE_THE_CPU)


@functools.cache
def _decompositions() -> dict[Any, Callable[..., Any]]:
    return dict(torch.export.default_decompositions().materialize())


def _traced(call: OperatorCall, tensors: Sequence[torch.Tensor], **options: Any) -> GraphModule:
    functional = torch.func.functionalize(lambda *operands: call.run_body(*operands), remove="mutations_and_views")
    return make_fx(functional, decomposition_table=_decompositions(), **options)(*tensors)


def _require_same_results(body: GraphModule, call: OperatorCall) -> None:
    """Tracing does not see a body that reads values through numpy or `tolist`. Other operands show that."""
    others = [one.drawn(2) for one in call.operands]
    torch.testing.assert_close(body(*others), call.run_body(*others), equal_nan=True)


def trace_for_any_values(call: OperatorCall) -> GraphModule:
    """Raises if the body reads a tensor's values."""
    with FakeTensorMode(allow_non_fake_inputs=True):
        fakes = [torch.empty_strided(one.sizes, one.strides, dtype=one.dtype) for one in call.operands]
        body = _traced(call, fakes)
    if body.graph.find_nodes(op="get_attr"):  # What was read comes back as a constant.
        _require_same_results(body, call)
    return body


def _branches_on_activations(body: GraphModule, operands: list[Operand]) -> bool:
    inputs = zip(body.graph.find_nodes(op="placeholder"), operands)
    varying: set[Node] = {node for node, operand in inputs if operand.contents is None}
    for node in body.graph.nodes:
        if not varying.isdisjoint(node.all_input_nodes):
            varying.add(node)
    return any(torch.Tag.data_dependent_output in getattr(node.target, "tags", ()) for node in varying)


def trace_for_these_constants(call: OperatorCall) -> GraphModule:
    """The graph holds only where the small constants are the same. Raises if it depends on any other values."""
    body = _traced(call, [one.drawn(1) for one in call.operands], _error_on_data_dependent_ops=False)
    if _branches_on_activations(body, call.operands):
        raise ValueError("the body branches on its operands' values")
    _require_same_results(body, call)
    return body
