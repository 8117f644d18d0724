"""Turns an fx graph into rows of the trace."""

import dataclasses
import functools
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch.export import ExportedProgram
from torch.fx import GraphModule, Node

from dimscope._identity import Identities
from dimscope._lineage import Lineage, Mark
from dimscope._operators import Operators
from dimscope._qparams import QPARAM_KEYS, QParams, holds_qparams
from dimscope._tensors import Tensors, has_data
from dimscope._trace_file import GraphRecord, NodeRecord, TraceFile
from dimscope._values import (
    DELEGATE_CALL,
    Callee,
    arguments_json,
    callee_of,
    meta_extras,
    spec_extras,
    spec_json,
    val_json,
)
from dimscope._watch import Watch

# Meta keys that have a field of their own, or that are torch's bookkeeping of provenance, which each retrace rewrites.
_NOT_EXTRAS = frozenset(
    ("val", "spec", "stack_trace", "nn_module_stack", "tensor_meta", "example_value", "from_node", "seq_nr")
) | {
    "source_fn_stack",
    "torch_fn",
    "original_aten",
    "is_functional_regenerated",
    "eager_input_vals",
    "desc",
    "mutation_region_id",
}
_ROLES = {"USER_INPUT": "user_input", "PARAMETER": "parameter", "BUFFER": "buffer", "CONSTANT_TENSOR": "constant"}


class _Binding(NamedTuple):
    """What a placeholder or an attribute stands for."""

    target: str
    role: str | None = None
    value: Any = None


@dataclasses.dataclass
class _Scope:
    """One graph while its snapshot is taken."""

    marks: dict[Node, Mark]
    callees: dict[Node, Callee]
    bindings: dict[Node, _Binding]
    programs: Sequence[ExportedProgram]
    subgraphs: dict[str, int] = dataclasses.field(default_factory=dict)

    def contents_of(self, node: Node) -> Any:
        return self.bindings[node].value if node in self.bindings else None


def _attribute(module: GraphModule, target: Any) -> Any:
    return functools.reduce(lambda owner, name: getattr(owner, name, None), str(target).split("."), module)


def _bind_inputs(programs: Sequence[ExportedProgram]) -> dict[str, _Binding]:
    """By placeholder name. The first program that knows a name is right."""
    bindings = {}
    for program in dict.fromkeys(programs):
        state, constants = program.state_dict, program.constants
        for spec in program.graph_signature.input_specs:
            if spec.arg.name in bindings:
                continue
            value = state.get(spec.target, constants.get(spec.target)) if spec.target else None
            bindings[spec.arg.name] = _Binding(spec.target or "", _ROLES.get(spec.kind.name), value)
    return bindings


def _mutated_by(output: Node, programs: Sequence[ExportedProgram]) -> tuple[str, ...]:
    results = output.args[0] if output.args else None
    specs = programs[0].graph_signature.output_specs if programs else []
    if not isinstance(results, (list, tuple)) or len(results) != len(specs):
        return ()
    targets = tuple(spec.target or "" if spec.kind.name.endswith("MUTATION") else "" for spec in specs)
    return targets if any(targets) else ()


def _module_path(node: Node) -> str | None:
    stack = node.meta.get("nn_module_stack")
    if not stack or not isinstance(stack, dict):
        return None
    innermost = next(reversed(stack.values()))
    return str(innermost[0]).removeprefix("L['self']").removeprefix(".") or None


def _extras(node: Node) -> list[tuple[str, str]]:
    meta = node.meta
    extras = [
        extra
        for key in meta.keys() - _NOT_EXTRAS
        if meta[key] is not None and not (isinstance(meta[key], dict) and not meta[key])
        if key not in QPARAM_KEYS or not holds_qparams(meta[key])
        for extra in meta_extras(str(key), meta[key])
    ]
    if "spec" in meta and node.op != "output":
        extras += spec_extras(meta["spec"])
    return extras


def _is_lowered(value: Any) -> bool:
    return isinstance(value, torch.nn.Module) and hasattr(value, "backend_id") and hasattr(value, "original_module")


class Snapshots:
    def __init__(self, file: TraceFile, lineage: Lineage, tensors: Tensors, operators: Operators) -> None:
        self._file = file
        self._lineage = lineage
        self._tensors = tensors
        self._operators = operators
        self._qparams = QParams(file)
        self._identities = Identities(file, lineage)
        self._delegates: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._latest_marks: dict[int, list[Mark]] = {}  # By lane.
        self.empty = file.add_graph(GraphRecord())

    def take(self, module: GraphModule, programs: Sequence[ExportedProgram], previous: int, lane: int | None) -> int:
        """Returns the graph's index, which is that of any earlier snapshot just like it.

        `programs` say what the placeholders hold. `lane` is None for a nested graph.
        """
        scope = self._scope(module, programs)
        targets = {node: callee.target for node, callee in scope.callees.items()}
        self._identities.assign(scope.marks, targets, self._file.graphs[previous].nodes)
        self._take_subgraphs(scope, previous)

        # Users first: a node that has no source line of its own borrows theirs.
        records: dict[Node, NodeRecord] = {}
        for node in reversed(
            [node for node, mark in scope.marks.items() if not self._is_as_recorded(node, mark, scope)]
        ):
            records[node] = self._record(node, scope, records)
        for node, record in reversed(records.items()):
            mark = scope.marks[node]
            mark.record = self._file.add_node(record)
            mark.watch = None if node.op == "output" else Watch.of(node, _NOT_EXTRAS)
        rows = [mark.record for mark in scope.marks.values() if mark.record is not None]

        graph = self._file.add_graph(GraphRecord(tuple(rows), tuple(scope.subgraphs.items())))
        seen = None if lane is None else (lane, graph)
        for mark in scope.marks.values():
            mark.seen = seen
        if lane is not None:
            self._stop_watching_older(lane, list(scope.marks.values()))
        return graph

    def _stop_watching_older(self, lane: int, marks: list[Mark]) -> None:
        """A watch holds its node's arguments, and would keep every graph that the compiler has dropped alive."""
        for mark in set(self._latest_marks.get(lane, ())).difference(marks):
            mark.watch = None
        self._latest_marks[lane] = marks

    def _scope(self, module: GraphModule, programs: Sequence[ExportedProgram]) -> _Scope:
        scope = _Scope({node: self._lineage.mark(node) for node in module.graph.nodes}, {}, {}, programs)
        inputs = _bind_inputs(programs)
        for node in scope.marks:
            if node.op == "call_function":
                scope.callees[node] = callee_of(node.target)
            elif node.op == "placeholder":
                binding = inputs.get(node.name) or inputs.get(str(node.target)) or _Binding("")
                scope.bindings[node], scope.callees[node] = binding, Callee(binding.target or node.name)
            elif node.op == "get_attr":
                value = _attribute(module, node.target)
                role = "constant" if isinstance(value, torch.Tensor) else None
                scope.bindings[node] = _Binding(str(node.target), role, value)
                scope.callees[node] = Callee(str(node.target))
            elif node.op == "call_module":
                scope.callees[node] = Callee(f"module.{type(_attribute(module, node.target)).__name__}")
            else:
                scope.callees[node] = Callee(f"method.{node.target}" if node.op == "call_method" else "")
        return scope

    def _take_subgraphs(self, scope: _Scope, previous: int) -> None:
        earlier = iter(self._file.graphs[previous].subgraphs)  # Retracing renames them, but keeps their order.
        for target, _, value in scope.bindings.values():
            if target in scope.subgraphs:
                continue
            if isinstance(value, GraphModule):
                scope.subgraphs[target] = self.take(value, (), next(earlier, ("", self.empty))[1], None)
            elif _is_lowered(value):
                program, before = value.original_module, next(earlier, ("", self.empty))[1]
                if program not in self._delegates:
                    self._delegates[program] = self.take(program.graph_module, [program], before, None)
                scope.subgraphs[target] = self._delegates[program]

    def _is_as_recorded(self, node: Node, mark: Mark, scope: _Scope) -> bool:
        if mark.record is None or mark.watch is None or not mark.watch.holds(node):
            return False
        last = self._file.nodes[mark.record]
        if last.val is not None and last.val != val_json(node.meta["val"]):
            return False
        if last.target != scope.callees[node].target:
            return False
        binding = scope.bindings.get(node)
        return binding is None or (last.role, last.constant) == self._data_of(node, binding, last)

    def _record(self, node: Node, scope: _Scope, users: dict[Node, NodeRecord]) -> NodeRecord:
        mark, meta, callee = scope.marks[node], node.meta, scope.callees[node]
        assert mark.id is not None
        last = None if mark.record is None else self._file.nodes[mark.record]
        extras = _extras(node)
        role = constant = None
        if binding := scope.bindings.get(node):
            role, constant = self._data_of(node, binding, last)
            if _is_lowered(binding.value):
                extras.append(("backend", binding.value.backend_id))
        if callee.is_foreign:
            self._operators.meet(node, last.target if last else None, scope.contents_of)
        source, module = self._provenance(node, last, users)
        is_same_operator = last is not None and (last.target, last.dialect) == (callee.target, callee.dialect)
        made_at = last.made_at if last and is_same_operator else self._file.sources.index(mark.made_at)
        return NodeRecord(
            mark.id,
            "call" if node.op.startswith("call") else node.op,
            node.name,
            callee.target,
            callee.dialect,
            arguments_json(node.args, node.kwargs, callee.argument_names, self._id_of),
            val_json(meta["val"]) if "val" in meta else None,
            spec_json(meta["spec"]) if "spec" in meta else None,
            role,
            constant,
            _mutated_by(node, scope.programs) if node.op == "output" else (),
            self._delegated_by(node, scope, last) if callee.target == DELEGATE_CALL else mark.origins,
            source,
            made_at,
            module,
            tuple(sorted(extras)),
            self._qparams.json_of(meta),
        )

    def _data_of(self, node: Node, binding: _Binding, last: NodeRecord | None) -> tuple[str | None, str | None]:
        """The role and the contents. A partitioner is handed fake weights, and a bare graph none: those stay."""
        role = binding.role or (last.role if last else None)
        if node.op == "get_attr" and last and last.role:
            role = last.role  # A parameter is still one when its graph is unlifted.
        if has_data(binding.value):
            return role, self._tensors.key_of(binding.value)
        if role is None and has_data(known := getattr(node.meta.get("val"), "constant", None)):
            return role, self._tensors.key_of(known)
        return role, last.constant if last else None

    def _provenance(
        self, node: Node, last: NodeRecord | None, users: dict[Node, NodeRecord]
    ) -> tuple[int | None, str | None]:
        if last is not None and last.source is not None:
            return last.source, last.module  # Passes copy meta carelessly. The first answer is the best.
        stack = node.meta.get("stack_trace")
        source = self._file.sources.of_stack_trace(stack) if isinstance(stack, str) else None
        if source is not None or last is not None or not node.op.startswith("call"):
            return source, last.module if last else _module_path(node)
        for neighbour in (*node.users, *node.all_input_nodes):
            row = self._lineage.mark(neighbour).record
            other = users.get(neighbour) or (None if row is None else self._file.nodes[row])
            if other is not None and other.source is not None:
                return other.source, other.module
        return None, None

    def _delegated_by(self, node: Node, scope: _Scope, last: NodeRecord | None) -> tuple[int, ...]:
        """A delegate call comes from every operator that it took over."""
        if last is not None:
            return last.origins
        inside = scope.subgraphs.get(getattr(node.args[0], "target", ""), self.empty)
        records = (self._file.nodes[row] for row in self._file.graphs[inside].nodes)
        return tuple(record.id for record in records if record.kind == "call")

    def _id_of(self, node: Node) -> int:
        """A broken pass can leave an argument that is in no graph."""
        mark = self._lineage.mark(node)
        if mark.id is None:
            mark.id = self._identities.new_id()
        return mark.id
