"""The tables of a trace, and the JSON that they are written as. docs/trace-format.md describes it."""

import contextlib
import dataclasses
import functools
import importlib.metadata
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from dimscope._data_file import DataFile, Write, data_path, holds_something_else
from dimscope._sources import Sources

FORMAT_VERSION = 2
_MOST_NOTES = 50
_NOT_ENDED = "the script was killed, or crashed, or is still running"


class NodeRecord(NamedTuple):
    """One state of one node. `args`, `val`, `spec` and `qparams` are JSON text, which is quick to compare."""

    id: int
    kind: str
    name: str
    target: str
    dialect: str | None
    args: str
    val: str | None
    spec: str | None
    role: str | None
    constant: str | None
    mutates: tuple[str, ...]
    origins: tuple[int, ...]
    source: int | None
    made_at: int | None
    module: str | None
    extras: tuple[tuple[str, str], ...]
    qparams: str | None


class GraphRecord(NamedTuple):
    nodes: tuple[int, ...] = ()
    subgraphs: tuple[tuple[str, int], ...] = ()


@dataclasses.dataclass
class LaneRecord:
    kind: str
    parent: int | None = None
    method: str = "forward"
    label: str = ""  # What a lane that is not a method adds to its parent's name.


@dataclasses.dataclass
class StepRecord:
    name: str
    kind: str
    parent: int | None
    lane: int
    before: int
    after: int
    source: int | None = None
    seconds: float = 0.0
    failure: dict[str, Any] | None = None
    example: dict[str, Any] | None = None
    ranges: dict[str, list[int | None]] | None = None
    frozen: dict[str, list[int]] | None = None
    visits: list[tuple[int, int | None]] | None = None
    blob: dict[str, Any] | None = None
    calibration: dict[str, Any] | None = None
    exclusion: str | None = None
    rejections: list[dict[str, Any]] | None = None


@dataclasses.dataclass
class OperatorRecord:
    name: str
    parameters: list[dict[str, Any]]
    returns: list[str]
    functional: str | None = None
    #: The arguments as JSON text, and the other members.
    definitions: list[tuple[str, dict[str, Any]]] = dataclasses.field(default_factory=list)


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Writes the file whole or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class TraceFile:
    def __init__(self, path: Path, sources: Sources, *, script: str, weights: bool) -> None:
        self._path = path
        self._script = script
        self.sources = sources
        self.data = DataFile(data_path(path)) if weights else None
        self.lanes: list[LaneRecord] = []
        self.steps: list[StepRecord] = []
        self.nodes: list[NodeRecord] = []
        self.graphs: list[GraphRecord] = []
        self.tensors: dict[str, dict[str, Any]] = {}
        self.qparams: list[str] = []
        self.operators: dict[str, OperatorRecord] = {}
        self.float_weights: list[dict[str, Any]] = []
        self.emissions: list[dict[str, Any]] = []
        self.notes: list[str] = []
        self._node_indices: dict[NodeRecord, int] = {}
        self._graph_indices: dict[GraphRecord, int] = {}
        self._node_rows = _NodeRows()

    def add_node(self, node: NodeRecord) -> int:
        index = self._node_indices.setdefault(node, len(self.nodes))
        if index == len(self.nodes):
            self.nodes.append(node)
        return index

    def add_graph(self, graph: GraphRecord) -> int:
        index = self._graph_indices.setdefault(graph, len(self.graphs))
        if index == len(self.graphs):
            self.graphs.append(graph)
        return index

    def store(self, size: int, write: Write, *, in_background: bool = False) -> dict[str, int]:
        """Appends to the side file and returns the place. Empty if there is no side file, or no longer one."""
        if self.data is not None:
            with self._losing_data_on_error(self.data):
                return self.data.append(size, write, in_background=in_background)
        return {}

    def finish_storing(self) -> None:
        if self.data is not None:
            with self._losing_data_on_error(self.data):
                self.data.wait()

    @contextlib.contextmanager
    def _losing_data_on_error(self, data: DataFile) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            data.discard()
            self.data = None
            self.note(f"the weights could not be stored: {error.strerror}")

    def note(self, text: str) -> None:
        text = self.sources.scrub(text)
        if text not in self.notes and len(self.notes) < _MOST_NOTES:
            self.notes.append(text)

    @contextlib.contextmanager
    def tolerating(self, activity: str) -> Iterator[None]:
        """A fault of ours becomes a note in the trace, and never reaches the user's compile."""
        try:
            yield
        except Exception as error:
            if os.environ.get("DIMSCOPE_STRICT"):
                raise
            self.note(f"capture failed while {activity}: {type(error).__name__}: {str(error)[:200]}")

    def begin(self) -> None:
        """Takes the place of an older trace, which must not pass for this one if the script dies."""
        self.checkpoint()
        if not holds_something_else(side_file := data_path(self._path)):
            side_file.unlink(missing_ok=True)

    def checkpoint(self) -> None:
        """Writes all there is so far. An abort or a signal leaves no chance to do it later."""
        self.write(_NOT_ENDED)

    def write(self, stopped: str | None) -> None:
        """`stopped` says why the script did not reach its end."""
        self.finish_storing()
        with _replacing(self._path) as file:
            file.writelines(part.encode() for part in self._json(stopped))

    def _json(self, stopped: str | None) -> Iterator[str]:
        """One table row to a line, so that a trace can be searched and compared as text."""
        head = {
            "dimscope_trace": FORMAT_VERSION,
            "executorch": version_of("executorch"),
            "torch": version_of("torch"),
            "script": self._script,
            "script_path": self.sources.in_repository(self._script),
            "data": self.data.id if self.data and self.data.is_used else None,
            "notes": self.notes,
            "stopped": stopped,
        }
        tables: dict[str, Iterable[str]] = {
            "lanes": map(to_json, _lane_rows(self.lanes)),
            "steps": (to_json(_without_none(vars(step))) for step in self.steps),
            "graphs": (to_json(_graph_row(graph)) for graph in self.graphs),
            "nodes": self._node_rows.of(self.nodes),
            "sources": map(to_json, self.sources.table),
            "tensors": map(to_json, self.tensors.values()),
            "qparams": self.qparams,
            "operators": (to_json(_operator_row(operator)) for operator in self.operators.values()),
            "float_weights": map(to_json, self.float_weights),
            "emissions": map(to_json, self.emissions),
        }
        yield to_json(_without_none(head)).removesuffix("}")
        for name, rows in tables.items():
            yield f',\n"{name}":[\n' + ",\n".join(rows) + "]"
        yield "}\n"


to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def _without_none(row: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if value is not None}


@functools.cache
def version_of(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def _lane_rows(lanes: list[LaneRecord]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    uses: dict[str, int] = {}
    for lane in lanes:
        parent = None if lane.parent is None else rows[lane.parent]
        name = f"{parent['name']}/{lane.label}" if parent else lane.method
        uses[name] = uses.get(name, 0) + 1
        row = {
            "name": name if uses[name] == 1 else f"{name}#{uses[name]}",
            "kind": lane.kind,
            "method": parent["method"] if parent else lane.method,
            "parent": lane.parent,
        }
        rows.append(_without_none(row))
    return rows


def _graph_row(graph: GraphRecord) -> dict[str, Any]:
    runs: list[list[int]] = []
    for index in graph.nodes:
        if runs and sum(runs[-1]) == index:
            runs[-1][1] += 1
        else:
            runs.append([index, 1])
    return _without_none({"nodes": runs, "subgraphs": dict(graph.subgraphs) or None})


def _operator_row(operator: OperatorRecord) -> dict[str, Any]:
    definitions = [{"args": json.loads(args), **facts} for args, facts in operator.definitions]
    return _without_none(vars(operator) | {"definitions": definitions})


def _field_json(name: str, value: Any) -> str:
    if value is None or value == ():
        return "null"
    if name in ("args", "val", "spec", "qparams"):
        return str(value)
    return to_json(dict(value) if name == "extras" else value)


class _NodeRows:
    """The node table as text, which only ever grows. Each row holds what differs from the last row with its id."""

    def __init__(self) -> None:
        self._rows: list[str] = []
        self._last: dict[int, NodeRecord] = {}

    def of(self, nodes: list[NodeRecord]) -> list[str]:
        self._rows += map(self._row, nodes[len(self._rows) :])
        return self._rows

    def _row(self, node: NodeRecord) -> str:
        base = self._last.get(node.id)
        self._last[node.id] = node
        fields = [f'"id":{node.id}']
        for position, name in enumerate(NodeRecord._fields[1:], 1):
            value = node[position]
            if (value != base[position]) if base else (value not in (None, ())):
                fields.append(f'"{name}":{_field_json(name, value)}')
        return "{" + ",".join(fields) + "}"
