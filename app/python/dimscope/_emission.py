"""The emitted program: its structure, its bytes, and the node behind each instruction and value."""

import dataclasses
import enum
from typing import Any

from torch.fx import Node

from dimscope._lineage import Lineage
from dimscope._patching import Function
from dimscope._trace_file import TraceFile
from dimscope._values import number_json

_UNIONS = ("val", "instr_args")
_IN_A_SEGMENT = 1


def _plain(value: Any) -> Any:
    """A part of ExecuTorch's program schema, as flatc would write it."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (int, str)):
        return value
    if isinstance(value, float):
        return number_json(value)
    if not dataclasses.is_dataclass(value):
        return [_plain(item) for item in value]
    row = {}
    for name, member in vars(value).items():
        if name in _UNIONS:
            row[f"{name}_type"] = type(member).__name__
        if member is not None and name != "stacktrace":
            row[name] = _plain(member)
    return row


def _without_data(program: Any) -> dict[str, Any]:
    """Like flatc's JSON of the finished file, in which weights and delegate blobs lie in segments that it leaves out."""
    plans = _plain(program.execution_plan)
    for plan in plans:
        for delegate in plan["delegates"]:
            delegate["processed"]["location"] = _IN_A_SEGMENT
    return {"execution_plan": plans}


class Emissions:
    def __init__(self, file: TraceFile, lineage: Lineage) -> None:
        self._file = file
        self._lineage = lineage
        # By the id of an instruction or value, which each entry keeps alive. A branch's instructions move as it is
        # merged into its method, so their indices are known only at the end.
        self._makers: dict[int, tuple[Any, int | None]] = {}
        self._unserialized: tuple[int, dict[str, Any]] | None = None

    def emit_node(self, run_node: Function, emitter: Any, node: Node) -> Any:
        starts = None
        with self._file.tolerating("watching the emitter"):
            starts = len(emitter.chain.instructions), len(emitter.emitter_state.values)
        result = run_node(emitter, node)
        if starts:
            maker = self._lineage.id_of(node)
            for part in emitter.chain.instructions[starts[0] :] + emitter.emitter_state.values[starts[1] :]:
                self._makers.setdefault(id(part), (part, maker))
        return result

    def add(self, output: Any, methods: dict[str | None, tuple[int, int]]) -> None:
        """`output` is what emit_program returned. `methods` gives the lane and the step of each method."""
        makers, self._makers = self._makers, {}

        def nodes_of(parts: list[Any]) -> list[int | None]:
            return [makers.get(id(part), (None, None))[1] for part in parts]

        rows = [
            {
                "name": plan.name,
                "lane": methods[plan.name][0],
                "step": methods[plan.name][1],
                "instruction_nodes": nodes_of(plan.chains[0].instructions),
                "value_nodes": nodes_of(plan.values),
            }
            for plan in output.program.execution_plan
            if plan.name in methods
        ]
        self._file.emissions.append({"methods": rows, "program": _without_data(output.program)})
        self._unserialized = id(output), self._file.emissions[-1]

    def serialized(self, output: Any, pte: Any, ptds: dict[str, Any]) -> None:
        """Stores the files that `output` became."""
        if self._unserialized is None or self._unserialized[0] != id(output):
            return
        emission, self._unserialized = self._unserialized[1], None
        if place := self._store(pte):
            emission["pte"] = place
            emission["ptds"] = [self._store(ptd) for ptd in ptds.values()]

    def _store(self, cord: Any) -> dict[str, int]:
        """A part of a Cord that is not `bytes` lies in a temporary file, which its owner may delete at any time."""
        is_immutable = all(isinstance(part, bytes) for part in cord._buffers)
        return self._file.store(len(cord), cord.write_to_file, in_background=is_immutable)
