"""Finds the lane that a graph belongs to, and opens a new one for a new model, partition or compile."""

import collections
import copy
import dataclasses
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from torch.export import ExportedProgram
from torch.fx import GraphModule

from dimscope._lineage import Lineage
from dimscope._snapshots import Snapshots
from dimscope._trace_file import LaneRecord, TraceFile

_PROGRAMS_KEPT = 3


class Subject(NamedTuple):
    """A graph, and the program that holds its weights if the caller has one."""

    module: GraphModule
    program: ExportedProgram | None = None


def subject_of(value: Any) -> Subject | None:
    """The graph in an argument or a result of a pass."""
    if isinstance(value, ExportedProgram):
        return Subject(value.graph_module, value)
    if isinstance(value, GraphModule):
        return Subject(value)
    if type(value).__name__.endswith("Result"):
        names = ("exported_program", "tagged_exported_program", "graph_module")
        return next(filter(None, (subject_of(getattr(value, name, None)) for name in names)), None)
    return subject_of(value[0]) if isinstance(value, tuple) and value else None


@dataclasses.dataclass(eq=False)
class Lane:
    index: int
    record: LaneRecord
    latest: int  # Its last snapshot.
    programs: list[ExportedProgram] = dataclasses.field(default_factory=list)  # Newest first.
    is_emitted: bool = False
    module: Callable[[], GraphModule | None] = lambda: None  # A weak reference to what `latest` was taken of.
    edits: int = -1  # The lineage's count at that time.

    def meet(self, program: ExportedProgram | None) -> None:
        if program is not None:
            others = [other for other in self.programs if other is not program]
            self.programs = [program, *others][:_PROGRAMS_KEPT]


class Lanes:
    def __init__(self, file: TraceFile, lineage: Lineage, snapshots: Snapshots) -> None:
        self._file = file
        self._lineage = lineage
        self._snapshots = snapshots
        self.all: list[Lane] = []

    def open(self, kind: str, parent: Lane | None = None, label: str = "") -> Lane:
        record = LaneRecord(kind, parent.index if parent else None, label=label)
        self._file.lanes.append(record)
        self.all.append(Lane(len(self.all), record, self._snapshots.empty))
        return self.all[-1]

    def snapshot(self, lane: Lane, subject: Subject, helpers: tuple[ExportedProgram, ...] = ()) -> int:
        """Makes `subject` the lane's latest graph. `helpers` may know placeholders that the lane's programs do not."""
        lane.meet(subject.program or next((p for p in helpers if p.graph is subject.module.graph), None))
        lane.latest = self._snapshots.take(subject.module, [*lane.programs, *helpers], lane.latest, lane.index)
        lane.module, lane.edits = weakref.ref(subject.module), self._lineage.edits
        return lane.latest

    def is_unedited(self, lane: Lane, subject: Subject) -> bool:
        """Whether no node has been touched since the lane's latest snapshot, which is of this graph. Its meta may have."""
        is_known = subject.program is None or (lane.programs and lane.programs[0] is subject.program)
        return bool(is_known) and lane.module() is subject.module and lane.edits == self._lineage.edits

    def last_seen(self, module: GraphModule) -> tuple[Lane, int] | None:
        """The lane and the snapshot that most of the graph's nodes were last seen in."""
        votes = collections.Counter(self._lineage.mark(node).seen for node in module.graph.nodes)
        for seen, _ in votes.most_common():
            if seen is not None:
                return self.all[seen[0]], seen[1]
        return None

    def fork_if_behind(self, lane: Lane, graph: int) -> Lane:
        """The lane to go on in from `graph`: a new one with the same history, if this one has moved past it."""
        if graph == lane.latest and not lane.is_emitted:
            return lane
        steps = self._file.steps
        own = [index for index, step in enumerate(steps) if step.lane == lane.index and step.parent is None]
        shared = [index for index in own if steps[index].after == graph]
        if not shared and not lane.is_emitted:
            return lane
        fork = self.open("method")
        fork.record.method, fork.latest = lane.record.method, graph
        copies: dict[int | None, int | None] = {None: None}
        for index, step in enumerate(list(steps)):
            is_shared = index <= max(shared, default=-1) if step.parent is None else step.parent in copies
            if is_shared and step.lane == lane.index and step.kind != "emitter":
                copies[index] = len(steps)
                steps.append(copy.copy(step))
                steps[-1].lane, steps[-1].parent = fork.index, copies[step.parent]
        return fork
