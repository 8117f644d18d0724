"""The tables of a trace, and the two files that they are written to. docs/trace-format.md describes both."""

import contextlib
import dataclasses
import glob
import importlib.metadata
import json
import mmap
import os
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from dimscope._sources import Sources

FORMAT_VERSION = 1
_DATA_MAGIC = b"dimscope data 1\n"
_ALIGNMENT = 64
_MOST_NOTES = 50


class NodeRecord(NamedTuple):
    """One state of one node. `args`, `val` and `spec` are JSON text, which is quick to compare."""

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


def _partial_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.partial")


def _remove_leftovers(path: Path) -> None:
    """A capture that was killed, as for want of memory, leaves a hidden file as large as its weights."""
    for partial in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        with contextlib.suppress(OSError, ValueError):
            try:
                os.getpgid(int(partial.suffixes[-2][1:]))
            except ProcessLookupError:
                partial.unlink()


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Writes the file whole or not at all."""
    partial = _partial_path(path)
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class DataFile:
    """The side file. It is written as the compile goes, since a later pass may overwrite a weight."""

    def __init__(self, path: Path) -> None:
        self.id = uuid.uuid4().hex
        self._path = path
        self._partial = _partial_path(path)
        self._file: IO[bytes] | None = None
        _remove_leftovers(path)

    def append(self, write: Callable[[IO[bytes]], object]) -> dict[str, int]:
        if self._file is None:
            self._file = self._partial.open("wb")
            self._file.write(_DATA_MAGIC + self.id.encode())
        try:
            self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
            offset = self._file.tell()
            write(self._file)
            return {"offset": offset, "size": self._file.tell() - offset}
        finally:
            self._file.flush()  # Or a forked child would write the buffer again.

    def map_privately(self) -> mmap.mmap:
        """What has been written so far. A write to the mapping does not reach the file."""
        with self._partial.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)

    @property
    def is_used(self) -> bool:
        return self._file is not None

    def keep(self) -> None:
        if self._file is not None:
            self._file.close()
            self._partial.replace(self._path)

    def discard(self) -> None:
        if self._file is not None:
            with contextlib.suppress(OSError):
                self._file.close()
        self._partial.unlink(missing_ok=True)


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
        self.emissions: list[dict[str, Any]] = []
        self.notes: list[str] = []
        self._node_indices: dict[NodeRecord, int] = {}
        self._graph_indices: dict[GraphRecord, int] = {}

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

    def store(self, write: Callable[[IO[bytes]], object]) -> dict[str, int]:
        """Appends to the side file and returns the place. Empty if there is no side file, or no longer one."""
        if self.data is None:
            return {}
        try:
            return self.data.append(write)
        except OSError as error:
            self.data.discard()
            self.data = None
            self.note(f"the weights could not be stored: {error.strerror}")
            return {}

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

    def write(self) -> None:
        try:
            with _replacing(self._path) as file:
                file.writelines(part.encode() for part in self._json())
                file.flush()
                if self.data:
                    self.data.keep()
        finally:
            if self.data:
                self.data.discard()

    def _json(self) -> Iterator[str]:
        """One table row to a line, so that a trace can be searched and compared as text."""
        head = {
            "dimscope_trace": FORMAT_VERSION,
            "executorch": _version_of("executorch"),
            "torch": _version_of("torch"),
            "script": self._script,
            "data": self.data.id if self.data and self.data.is_used else None,
            "notes": self.notes,
        }
        tables = {
            "lanes": map(to_json, _lane_rows(self.lanes)),
            "steps": (to_json(_without_none(vars(step))) for step in self.steps),
            "graphs": (to_json(_graph_row(graph)) for graph in self.graphs),
            "nodes": _node_rows(self.nodes),
            "sources": map(to_json, self.sources.table),
            "tensors": map(to_json, self.tensors.values()),
            "emissions": map(to_json, self.emissions),
        }
        yield to_json(_without_none(head)).removesuffix("}")
        for name, rows in tables.items():
            yield f',\n"{name}":[\n' + ",\n".join(rows) + "]"
        yield "}\n"


def data_path(trace: Path) -> Path:
    """export.trace.json has export.trace.data."""
    return trace.with_suffix(".data") if trace.suffix == ".json" else trace.with_name(f"{trace.name}.data")


to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def _without_none(row: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if value is not None}


def _version_of(package: str) -> str | None:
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


def _field_json(name: str, value: Any) -> str:
    if value is None or value == ():
        return "null"
    if name in ("args", "val", "spec"):
        return str(value)
    return to_json(dict(value) if name == "extras" else value)


def _node_rows(nodes: list[NodeRecord]) -> Iterator[str]:
    """Each row holds only what differs from the last row with its id."""
    last: dict[int, NodeRecord] = {}
    for node in nodes:
        base = last.get(node.id)
        last[node.id] = node
        fields = [f'"id":{node.id}']
        for position, name in enumerate(NodeRecord._fields[1:], 1):
            value = node[position]
            if (value != base[position]) if base else (value not in (None, ())):
                fields.append(f'"{name}":{_field_json(name, value)}')
        yield "{" + ",".join(fields) + "}"
