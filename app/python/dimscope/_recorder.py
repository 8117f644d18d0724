"""Records each call of a pass as a step, with the graph before and after it."""

import contextlib
import dataclasses
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from torch.export import ExportedProgram
from torch.fx import GraphModule, Node

from dimscope._emission import Emissions
from dimscope._examples import Examples, frozen_dims_of, ranges_of, unnoticed
from dimscope._failures import causes_of, describe_failure, is_from_compiler
from dimscope._lanes import Lane, Lanes, Subject, subject_of
from dimscope._lineage import Lineage
from dimscope._operators import Operators
from dimscope._quantization import Quantization, exclusion_of, observers_in
from dimscope._snapshots import Snapshots
from dimscope._sources import Owner, definition_of
from dimscope._tensors import Tensors
from dimscope._trace_file import StepRecord, TraceFile
from dimscope._witness import call_witness

OUTSIDE = "(outside any pass)"
DELEGATION = "(delegates inserted)"
_START = "(start of capture)"
_MODEL_CALLED = "(model called)"
_LONGEST_REASON = 500


def _one_result(result: Any) -> dict[str | None, Subject]:
    subject = subject_of(result)
    return {None: subject} if subject else {}


@dataclasses.dataclass
class Call:
    """A call that is to become a step."""

    name: str
    kind: str
    #: The graphs that it works on, by method name where that is known.
    subjects: dict[str | None, Subject]
    definition: Any = None  # The class or function.
    owner: Any = None  # The object whose method is called.
    #: The graphs in its result, under the same keys. One that is missing was changed in place, if at all.
    results: Callable[[Any], dict[str | None, Subject]] = _one_result
    is_opaque: bool = False  # Torch's own passes inside it see only half-made graphs.
    is_quiet: bool = False  # A step only if it raises.
    gap_name: str = OUTSIDE  # For what a stage changes between its passes.
    model: Any = None  # What an exporter exports. Without it, the result says what PyTorch computes.


@dataclasses.dataclass
class _OpenStep:
    call: Call
    index: int
    lanes: dict[str | None, Lane]
    #: By lane: a backend that compiles several partitions in one call has a step in each.
    twins: dict[int, int] = dataclasses.field(default_factory=dict)
    #: By lane and class: all the calls of one node visitor are one step.
    visitors: dict[tuple[int, type], StepRecord] = dataclasses.field(default_factory=dict)
    rejected: set[int] = dataclasses.field(default_factory=set)
    started: float = dataclasses.field(default_factory=time.perf_counter)


def _programs_held_by(call: Call) -> tuple[ExportedProgram, ...]:
    """A pass that adds a weight is given only a graph, and keeps the program in an attribute or a closure."""
    held = list(getattr(call.owner, "__dict__", {}).values())
    for cell in getattr(call.definition, "__closure__", None) or ():
        with contextlib.suppress(ValueError):  # The cell is still empty.
            held.append(cell.cell_contents)
    return tuple(value for value in held if isinstance(value, ExportedProgram))


class Recorder:
    def __init__(self, file: TraceFile) -> None:
        self.file = file
        self.lineage = Lineage(file.sources, boundary=Recorder.record.__code__)
        self._tensors = Tensors(file)
        self._operators = Operators(file, self._tensors)
        self._examples = Examples(file, self._tensors, self._operators)
        self._snapshots = Snapshots(file, self.lineage, self._tensors, self._operators)
        self._lanes = Lanes(file, self.lineage, self._snapshots)
        self.emissions = Emissions(file, self.lineage)
        self.quantization = Quantization(file, self._tensors, self.lineage, self._lanes)
        self._open: list[_OpenStep] = []
        self._wrappers: list[Call] = []  # The quiet calls under way.
        self._is_visiting = False
        self._turn = threading.RLock()
        self._is_paused = False
        self._raised: BaseException | None = None
        self._edited_inputs: dict[tuple[int, int], StepRecord] = {}  # By the lane and the graph that a pass left.
        self._definitions: dict[int, tuple[Any, int | None]] = {}

    def record(self, describe: Callable[[], Call | None], run: Callable[[], Any]) -> Any:
        """Returns or raises whatever `run` does."""
        if not self._turn.acquire(blocking=False):
            self.file.note("passes that ran on another thread, during a recorded one, are missing")
            return run()
        try:
            call = step = None
            if not self._is_paused:
                with self.file.tolerating("starting a step"):
                    call = describe()
                    step = self._begin(call) if call and not call.is_quiet and not self._is_inside(call) else None
            if call is None or (step is None and not call.is_quiet):
                return run()
            try:
                with self._paused(call.is_opaque, notes_lines=call.kind != "exporter"), self._during(call):
                    result = run()
            except BaseException as error:
                with self.file.tolerating(f"recording the failure of {call.name}"):
                    self._fail(call, step, error)
                raise
            with self.file.tolerating(f"ending {call.name}"):
                self._succeed(call, step, result)
                if step and not self._open and call.kind in ("stage", "emitter"):
                    self.file.checkpoint()
            return result
        finally:
            self._turn.release()

    def visit(self, visitor: Any, node: Node, run: Callable[[], Any], count: Callable[[], int | None]) -> Any:
        """Records that a serializer writes a node. `count` gives the operations in its blob so far."""
        if self._is_visiting or not self._open or self._open[-1].call.kind != "backend":
            return run()
        step = None
        with self.file.tolerating("watching a serializer"):
            step = self._step_of_visitor(type(visitor), node)
        self._is_visiting = True
        try:
            return run()
        except Exception as error:
            with self.file.tolerating("recording the failure of a serializer"):
                if step is not None:
                    self._note_failure(step, error)
            raise
        finally:
            self._is_visiting = False
            if step is not None and step.visits is not None and (id := self.lineage.id_of(node)) is not None:
                step.visits.append((id, count()))

    def reject(self, node: Node, reason: str) -> None:
        """A partitioner says why it turns a node down."""
        if self._open and (id := self.lineage.id_of(node)) is not None and id not in self._open[-1].rejected:
            self._open[-1].rejected.add(id)
            step = self.file.steps[self._open[-1].index]
            step.rejections = step.rejections or []
            step.rejections.append({"node": id, "reason": self.file.sources.scrub(reason)[:_LONGEST_REASON]})

    def keep_blob(self, backend: str, blob: bytes) -> None:
        """Stores what the running backend had another one compile, and will itself compile further."""
        if self._open and self._open[-1].call.kind == "backend" and self._open[-1].call.name != backend:
            if place := self.file.store(len(blob), lambda file: file.write(blob)):
                self.file.steps[self._open[-1].index].blob = {"backend": backend, **place}

    def calibrating(self, module: GraphModule, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """A model with observers is being called."""
        with self._turn, self.file.tolerating("storing a calibration batch"):
            if not self._is_paused:
                self.quantization.called(module, args, kwargs)

    def add_evidence(self, *, confirm: bool) -> None:
        """What can be found out only by running things, once the script has ended."""
        with self.file.tolerating("tracing operators' bodies"), self._paused(), unnoticed():
            self._operators.trace_bodies(lambda body: self._snapshots.take(body, (), self._snapshots.empty, None))
        with self.file.tolerating("running the installed runtime"):
            call_witness(self.file, self._tensors, is_asked=confirm)

    def stop(self, error: Exception | None) -> bool:
        """`error` is what ended the script, if anything did. Returns whether a step holds it as its failure."""
        _forget()
        steps = self.file.steps
        if error and steps and not self._was_recorded(error):
            lane = self._lanes.all[next(step.lane for step in reversed(steps) if step.parent is None)]
            if not lane.is_emitted or is_from_compiler(error, self.file.sources):
                self._note_failure(self._add(OUTSIDE, "outside", lane, lane.latest), error)
        for step in steps[:-1]:
            if step.kind == "exporter" and step.failure:  # The script tried again in another way.
                step.failure["recovered"] = True
        return error is not None and self._was_recorded(error)

    def _is_inside(self, call: Call) -> bool:
        """A pass's `__call__` calls its `call`, which calls its base's: all that is one step."""
        if not self._open or self._open[-1].call.name != call.name:
            return False
        outer = self._open[-1].call
        return outer.kind == call.kind == "backend" or (call.owner is not None and outer.owner is call.owner)

    def _step_of_visitor(self, visitor: type, node: Node) -> StepRecord:
        backend = self._open[-1]
        seen = self.lineage.mark(node).seen
        lane = next((lane for lane in backend.lanes.values() if seen and lane.index == seen[0]), None)
        lane = lane or next(iter(backend.lanes.values()))
        if not any(index == lane.index for index, _ in backend.visitors):
            self._lanes.snapshot(lane, Subject(node.graph.owning_module))
        if (lane.index, visitor) not in backend.visitors:
            step = backend.visitors[lane.index, visitor] = self._add(visitor.__name__, "serializer", lane, lane.latest)
            step.source, step.visits = self._source_of(visitor), []
        return backend.visitors[lane.index, visitor]

    @contextlib.contextmanager
    def _paused(self, is_paused: bool = True, *, notes_lines: bool = False) -> Iterator[None]:
        outer = self._is_paused, self.lineage.notes_lines
        self._is_paused, self.lineage.notes_lines = is_paused, notes_lines
        try:
            yield
        finally:
            self._is_paused, self.lineage.notes_lines = outer

    @contextlib.contextmanager
    def _during(self, call: Call) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if call.is_quiet:
                self._wrappers.append(call)
                stack.callback(self._wrappers.pop)
            elif call.kind == "exporter":
                stack.enter_context(self._tensors.storing_meanwhile(call.model))
            yield

    def _helpers_of(self, call: Call) -> tuple[ExportedProgram, ...]:
        """The programs that may know the weights of the call's graph."""
        given = (subject.program for outer in self._wrappers[-1:] for subject in outer.subjects.values())
        return (*_programs_held_by(call), *filter(None, given))

    def _begin(self, call: Call) -> _OpenStep | None:
        if call.kind == "exporter" and self._open:
            call.is_quiet, call.subjects = True, {}  # A pass is tracing a pattern, or its own graph.
            return None
        if call.kind == "stage" and not self._open:
            self._tensors.distrust_samples()
        given = call.subjects.get(None) if call.kind == "quantizer" else None
        calls = self.quantization.calls_of(given.module) if given and observers_in(given.module) else None
        lanes = {method: self._enter(call, subject) for method, subject in call.subjects.items()}
        if call.kind == "exporter" and not lanes:
            lanes[None] = self._lanes.open("method")
        if not lanes:
            return None
        self._name_methods(lanes)
        self.lineage.first_edit = None
        step = _OpenStep(call, len(self.file.steps), lanes)
        for lane in list(lanes.values())[: None if call.kind == "backend" else 1]:
            step.twins[lane.index] = len(self.file.steps)
            self._add(call.name, call.kind, lane, lane.latest).source = self._source_of(call.definition)
        if call.kind == "partitioner":
            self.file.steps[step.index].rejections = []
        if given and calls:
            self.file.steps[step.index].calibration = self.quantization.calibration_of(given.module, calls)
        if given and not any(outer.call.owner for outer in self._open if outer.call.kind == "quantizer"):
            self.file.steps[step.index].exclusion = exclusion_of(call.owner)
        self._open.append(step)
        return step

    def _enter(self, call: Call, subject: Subject) -> Lane:
        """Takes the snapshot that a step starts from, and accounts for any change since the last one."""
        if lane := self._lane_handed_on(call, subject):
            return lane
        lane = self._lane_for(call, subject)
        last = lane.latest
        self._lanes.snapshot(lane, subject, self._helpers_of(call))
        if last == self._snapshots.empty:
            if lane.record.kind == "method":
                self._start_afresh(_START, lane, last, subject.program)
        elif not self._open and subject.program and self._only_state_changed(last, lane.latest):
            self._start_afresh(_MODEL_CALLED, lane, last, subject.program)
        else:
            self._account_for_gap(lane, last)
        return lane

    def _lane_handed_on(self, call: Call, subject: Subject) -> Lane | None:
        """Where ExecuTorch hands one of its own passes what the last one left, one look at the graph serves both."""
        last = self.file.steps[-1] if self._open else None
        if (
            last is None
            or last.kind != "pass"
            or last.parent is None
            or len(self.file.steps) - 1 == self._open[-1].index
        ):
            return None
        if call.kind != "pass" or self._is_users(call.definition) or self._is_users(self._open[-1].call.definition):
            return None
        lane = self._lanes.all[last.lane]
        return lane if self._lanes.is_unedited(lane, subject) else None

    def _start_afresh(self, name: str, lane: Lane, before: int, program: ExportedProgram | None) -> None:
        """With no model at hand, the program itself says what PyTorch computes."""
        step = self._add(name, "exporter", lane, before)
        if program is not None:
            self._describe_export(step, program, program)

    def _only_state_changed(self, before: int, after: int) -> bool:
        """An exported program shares its buffers with the model, which the script may have called since."""
        old, new = ([self.file.nodes[row] for row in self.file.graphs[graph].nodes] for graph in (before, after))
        if before == after or len(old) != len(new):
            return False
        return all(
            a is b or (a.target in self._examples.state_buffers and a._replace(constant=b.constant) == b)
            for a, b in zip(old, new)
        )

    def _lane_for(self, call: Call, subject: Subject) -> Lane:
        seen = self._lanes.last_seen(subject.module)
        around = next(iter(self._open[-1].lanes.values())) if self._open else None
        if call.kind == "backend":
            return self._lanes.open("partition", seen[0] if seen else around, call.name)
        if seen is None:
            return self._lanes.open("scratch", around, "scratch") if around else self._lanes.open("method")
        lane, graph = seen
        if around is None and graph != lane.latest and (editor := self._edited_inputs.get((lane.index, graph))):
            lane = self._lanes.fork_if_behind(lane, editor.before)
            before, lane.latest = lane.latest, graph
            self._add(editor.name, editor.kind, lane, before).source = editor.source
            return lane
        if around is None or (call.is_opaque and self._open[-1].call.kind == "stage"):
            return self._lanes.fork_if_behind(lane, graph) if lane.record.kind == "method" else lane
        if lane.module() is subject.module:
            return lane
        # A part that a pass has cut out consists of the lane's nodes, but has few of them.
        if 4 * len(subject.module.graph.nodes) < len(self.file.graphs[graph].nodes):
            return self._lanes.open("scratch", lane, "scratch")
        return lane

    def _account_for_gap(self, lane: Lane, last: int) -> None:
        """A change inside a pass is that pass's own. Any other needs a step."""
        if lane.latest == last:
            return
        around = next((step for step in reversed(self._open) if lane in step.lanes.values()), None)
        if around and around.call.kind != "stage":
            return
        step = self._add(around.call.gap_name if around else OUTSIDE, "outside", lane, last)
        old = {self.file.nodes[row].made_at for row in self.file.graphs[last].nodes}
        lines = (self.file.nodes[row].made_at for row in self.file.graphs[lane.latest].nodes)
        edit = self.file.sources.index(self.lineage.first_edit)
        step.source = next((line for line in lines if line is not None and line not in old), edit)

    def _add(self, name: str, kind: str, lane: Lane, before: int) -> StepRecord:
        parent = self._open[-1].twins.get(lane.index, self._open[-1].index) if self._open else None
        self.file.steps.append(StepRecord(name, kind, parent, lane.index, before, lane.latest))
        return self.file.steps[-1]

    def _succeed(self, call: Call, step: _OpenStep | None, result: Any) -> None:
        if step is None:
            return
        if self._raised:
            for inner in self.file.steps[step.index :]:
                if inner.failure:
                    inner.failure["recovered"] = True
        try:
            if call.kind == "emitter":
                self._finish_emission(step, result)
            else:
                self._leave(step, call.results(result))
            if call.kind == "exporter":
                self._describe_export(self.file.steps[step.index], result if call.model is None else call.model, result)
        finally:
            self._open.pop()

    def _leave(self, step: _OpenStep, results: dict[str | None, Subject], *, has_failed_inside: bool = False) -> None:
        record, call = self.file.steps[step.index], step.call
        record.seconds = round(time.perf_counter() - step.started, 6)
        if self._is_users(call.definition):
            self._tensors.distrust_samples()
        for method, lane in step.lanes.items():
            subject = results.get(method) or call.subjects.get(method)
            if subject is None or (lane.is_emitted and call.kind == "stage"):
                continue  # The emitter's scribbles on a graph that it has finished with are of no interest.
            if len(step.lanes) > 1 and (seen := self._lanes.last_seen(subject.module)):
                lane = step.lanes[method] = seen[0]  # One program can serve as two methods.
            last = lane.latest
            self._note_edits_to_input(step, lane, subject)
            # With no result to go by, the passes inside the step may have left a newer graph than it was given.
            is_in_place = call.kind not in ("stage", "backend") and not has_failed_inside
            if method in results or is_in_place or lane.module() is subject.module:
                self._lanes.snapshot(lane, subject, self._helpers_of(call))
            if call.kind == "stage":
                self._account_for_gap(lane, last)
            if call.kind == "backend":
                lane.programs = []
        self._name_methods(step.lanes)
        self.lineage.first_edit = None
        for index, twin in step.twins.items():
            self.file.steps[twin].after = self._lanes.all[index].latest

    def _note_edits_to_input(self, step: _OpenStep, lane: Lane, result: Subject) -> None:
        """Many passes edit the graph that they are given and return a retraced copy, which scripts often drop."""
        given = step.call.subjects.get(None)
        is_scripts_own = all(outer.call.name == "transform" for outer in self._open[:-1])
        if step.call.kind != "pass" or step.call.is_opaque or not is_scripts_own:
            return
        if given is not None and given.module.graph is not result.module.graph:
            record = self.file.steps[step.index]
            if self._lanes.snapshot(lane, given, self._helpers_of(step.call)) != record.before:
                self._edited_inputs[lane.index, lane.latest] = record

    def _fail(self, call: Call, step: _OpenStep | None, error: BaseException) -> None:
        is_new = isinstance(error, Exception) and not self._was_recorded(error)
        if step is None:
            step = self._begin(call) if is_new and call.kind != "exporter" else None
        if step is None:
            return
        try:
            self._leave(step, {}, has_failed_inside=not is_new)
            if is_new:
                self._note_failure(self.file.steps[step.index], error)
        finally:
            self._open.pop()

    def _was_recorded(self, error: BaseException) -> bool:
        return any(cause is self._raised for cause in causes_of(error))

    def _note_failure(self, record: StepRecord, error: BaseException) -> None:
        ids = {self.file.nodes[row].id for row in self.file.graphs[record.after].nodes}
        record.failure = describe_failure(error, ids, self.file.sources, self.lineage)
        self._raised = error

    def _finish_emission(self, step: _OpenStep, output: Any) -> None:
        first = self.file.steps[step.index]
        first.seconds = round(time.perf_counter() - step.started, 6)
        methods = {}
        for method, lane in step.lanes.items():
            if lane.index != first.lane:
                self.file.steps.append(
                    dataclasses.replace(first, lane=lane.index, before=lane.latest, after=lane.latest)
                )
            methods[method] = (lane.index, step.index if lane.index == first.lane else len(self.file.steps) - 1)
            lane.is_emitted, lane.programs = True, []
        self.emissions.add(output, methods)

    def _describe_export(self, step: StepRecord, original: Any, program: ExportedProgram) -> None:
        step.ranges, step.frozen = ranges_of(program), frozen_dims_of(program)
        if self.file.data is not None and program.example_inputs is not None:
            with self._paused():
                step.example = self._examples.record(original, program)

    def _source_of(self, definition: Any) -> int | None:
        if id(definition) not in self._definitions:
            self._definitions[id(definition)] = definition, self.file.sources.index(definition_of(definition))
        return self._definitions[id(definition)][1]

    def _is_users(self, definition: Any) -> bool:
        file = getattr(sys.modules.get(getattr(definition, "__module__", "")), "__file__", None)
        return definition is not None and (file is None or self.file.sources.owner(file) == Owner.USER)

    @staticmethod
    def _name_methods(lanes: dict[str | None, Lane]) -> None:
        for method, lane in lanes.items():
            if method is not None and lane.record.kind == "method":
                lane.record.method = method


#: The recorder of the capture that is running. Without one, every hook passes its call straight on.
active: Recorder | None = None


def start(file: TraceFile) -> Recorder:
    global active
    active = Recorder(file)
    return active


def _forget() -> None:
    global active
    active = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)  # A child must not write to its parent's files.
