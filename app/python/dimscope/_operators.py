"""What the operators that dimscope has no kernel for compute: their schemas, traced bodies and recorded calls."""

import collections
import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from dimscope._bodies import Operand, OperatorCall, has_python_body, trace_for_any_values, trace_for_these_constants
from dimscope._tensors import Tensors, has_data
from dimscope._trace_file import OperatorRecord, TraceFile
from dimscope._values import Slot, arguments_json, callee_of, example_layout, parameter_row

#: By namespace: the module that registers the bodies, where the compiler itself does not import it.
MODULES_WITH_BODIES: dict[str, str] = {}

_LARGEST_READ_CONSTANT = 16 * 1024
_MOST_NODES_IN_BODIES = 200_000  # A body that loops over channels is unrolled.


def _overload_of(target: Any) -> Any:
    """An Edge operator wraps one of torch's."""
    return getattr(target, "_op", target) if not isinstance(target, torch._ops.OpOverload) else target


def _with_slots(arguments: Any, kind: type) -> tuple[Any, list[Any]]:
    """Takes the tensors or the nodes out of `arguments`."""
    taken: list[Any] = []

    def slot(value: Any) -> Slot:
        taken.append(value)
        return Slot(len(taken) - 1)

    return pytree.tree_map_only(kind, slot, arguments), taken


def _layout_of(node: Node) -> tuple[torch.dtype, tuple[int, ...], tuple[int, ...]]:
    """An operand that is only allocated is scratch space, whose size makes no difference to a body."""
    is_scratch = node.op == "call_function" and callee_of(node.target).target == "memory.alloc"
    return (node.meta["val"].dtype, (0,), (1,)) if is_scratch else example_layout(node.meta["val"])


def _filled(node: Node) -> torch.Tensor | None:
    """A pass that needs a constant often makes it with `full`."""
    val = node.meta["val"]
    if callee_of(node.target).target != "aten::full" or node.all_input_nodes or val.numel() > _LARGEST_READ_CONSTANT:
        return None
    with _disable_current_modes():
        return torch.full(*node.args[:2], dtype=val.dtype)


def _in_schema_order(kwargs: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: kwargs[name] for name in names if name in kwargs}


class _CallRecorder(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, record: Callable[[Any, Any, dict[str, Any], Any], None]) -> None:
        super().__init__()
        self._record = record

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operator(*args, **(kwargs or {}))
        if callee_of(operator).is_foreign and not operator._schema.is_mutable:
            self._record(operator, args, kwargs or {}, result)
        return result


class Operators:
    """Bodies are traced when the script has ended, so that nothing of it can touch the compile."""

    def __init__(self, file: TraceFile, tensors: Tensors) -> None:
        self._file = file
        self._tensors = tensors
        self._signatures: set[tuple[Any, ...]] = set()
        self._untraced: collections.deque[tuple[tuple[Any, ...], OperatorCall]] = collections.deque()

    def meet(self, node: Node, former_target: str | None, contents_of: Callable[[Node], Any]) -> None:
        """Notes a call of a foreign operator. `former_target` is what the node called before."""
        if self._file.data is None:
            return
        operator, callee = _overload_of(node.target), callee_of(node.target)
        record = self._record_of(operator)
        if any(argument.is_out for argument in operator._schema.arguments):
            if former_target != callee.target and former_target in self._file.operators:
                record.functional = former_target
            return
        (args, kwargs), inputs = _with_slots((node.args, _in_schema_order(node.kwargs, callee.argument_names)), Node)
        if operator._schema.is_mutable or not all(isinstance(one.meta.get("val"), torch.Tensor) for one in inputs):
            return
        layouts = tuple(map(_layout_of, inputs))
        signature = (callee.target, arguments_json(args, kwargs, callee.argument_names), layouts)
        constants = [self._if_small(_filled(one) if one.op == "call_function" else contents_of(one)) for one in inputs]
        keys = tuple(None if constant is None else self._tensors.key_of(constant) for constant in constants)
        if (signature, keys) not in self._signatures:
            self._signatures.add((signature, keys))
            with _disable_current_modes():
                copies = [None if constant is None else constant.detach().clone() for constant in constants]
            operands = [Operand(*layout, copy) for layout, copy in zip(layouts, copies)]
            self._untraced.append((signature, OperatorCall(operator, args, kwargs, operands)))

    @contextlib.contextmanager
    def recording_calls(self, graph: GraphModule) -> Iterator[None]:
        """While the model that `graph` was exported from runs: for a body that cannot be traced, that is all we get."""
        calls = (node for node in graph.graph.nodes if node.op == "call_function")
        is_needed = any(callee_of(node.target).is_foreign for node in calls)
        with _CallRecorder(self._record_call) if is_needed else contextlib.nullcontext():
            yield

    def trace_bodies(self, snapshot: Callable[[GraphModule], int]) -> None:
        """`snapshot` may meet further operators, inside a body."""
        served: set[tuple[Any, ...]] = set()
        most_rows = len(self._file.nodes) + _MOST_NODES_IN_BODIES
        while self._untraced and len(self._file.nodes) < most_rows:
            signature, call = self._untraced.popleft()
            if signature not in served and self._load_body(call.operator):
                with contextlib.suppress(Exception):  # Someone else's code. The operator is then unchecked.
                    if self._trace_body(call, snapshot):
                        served.add(signature)

    def _trace_body(self, call: OperatorCall, snapshot: Callable[[GraphModule], int]) -> bool:
        """Returns whether the graph holds for any values."""
        try:
            body, pinned = trace_for_any_values(call), []
        except Exception:
            body, pinned = trace_for_these_constants(call), [operand.contents for operand in call.operands]
        inputs = [None if tensor is None else self._tensors.key_of(tensor) for tensor in pinned]
        self._define(call.operator, call.args, call.kwargs, inputs=inputs, graph=snapshot(body))
        return not pinned

    def _record_call(self, operator: Any, args: Any, kwargs: dict[str, Any], result: Any) -> None:
        kwargs = _in_schema_order(kwargs, callee_of(operator).argument_names)
        (args, kwargs), inputs = _with_slots((args, kwargs), torch.Tensor)
        results = pytree.tree_leaves(result)
        if all(map(has_data, [*inputs, *results])):
            key_of = self._tensors.key_of
            self._define(operator, args, kwargs, inputs=list(map(key_of, inputs)), results=list(map(key_of, results)))

    def _define(self, operator: Any, args: Any, kwargs: dict[str, Any], **facts: Any) -> None:
        arguments = arguments_json(args, kwargs, callee_of(operator).argument_names)
        self._record_of(operator).definitions.append((arguments, facts))

    def _record_of(self, operator: Any) -> OperatorRecord:
        name, schema = callee_of(operator).target, operator._schema
        if name not in self._file.operators:
            returns = [parameter_row(result)["type"] for result in schema.returns]
            self._file.operators[name] = OperatorRecord(name, list(map(parameter_row, schema.arguments)), returns)
        return self._file.operators[name]

    @staticmethod
    def _load_body(operator: Any) -> bool:
        module = MODULES_WITH_BODIES.get(operator.namespace)
        if module is not None and module not in sys.modules and not has_python_body(operator):
            importlib.import_module(module)
        return has_python_body(operator)

    @staticmethod
    def _if_small(value: Any) -> Any:
        return value if has_data(value) and value.nbytes <= _LARGEST_READ_CONSTANT else None
