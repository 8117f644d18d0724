"""Gives each node of a graph its id: that of the node it stands for, if that one is gone, else a new one."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from torch.fx import Node

from dimscope._lineage import Lineage, Mark
from dimscope._trace_file import NodeRecord, TraceFile
from dimscope._values import DELEGATE_CALL

_DATA_KINDS = ("placeholder", "get_attr")


def _family(kind: str) -> str:
    """Lifting and unlifting turn placeholders and attributes into each other."""
    return "data" if kind in _DATA_KINDS else kind.partition("_")[0]


def _input_ids(value: Any) -> Iterator[int]:
    if isinstance(value, list):
        for item in value:
            yield from _input_ids(item)
    elif isinstance(value, dict) and "node" in value:
        yield value["node"]


def _shape_of_record(record: NodeRecord) -> tuple[Any, ...]:
    if record.kind != "call":
        return _family(record.kind), record.target
    args = json.loads(record.args)
    index = args[-1][1] if record.target == "getitem" else None
    return record.target, frozenset(_input_ids(args)), str(index)


class Identities:
    def __init__(self, file: TraceFile, lineage: Lineage) -> None:
        self._file = file
        self._lineage = lineage
        self._unused = itertools.count()

    def new_id(self) -> int:
        return next(self._unused)

    def assign(self, marks: dict[Node, Mark], targets: dict[Node, str], previous: Sequence[int]) -> None:
        """Settles the marks of one graph. `previous` holds the rows of its last snapshot."""
        taken: set[int] = set()
        new: list[Node] = []
        for node, mark in marks.items():
            if mark.id is None or mark.id in taken:
                new.append(node)
                mark.id = mark.watch = None
            else:
                taken.add(mark.id)
        if not new:
            return
        ancestors = {node: ancestor for node in new if (ancestor := marks[node].ancestor())}
        self._inherit(marks, targets, ancestors, taken)
        strangers = [node for node in new if marks[node].id is None]
        if strangers:
            self._match_by_structure(strangers, marks, targets, previous, taken)
        for node in reversed(strangers):
            mark = marks[node]
            if mark.record is None:
                mark.origins = self._origins(node, ancestors, marks)
        for node in new:
            marks[node].parent = None

    def _inherit(
        self, marks: dict[Node, Mark], targets: dict[Node, str], ancestors: dict[Node, Mark], taken: set[int]
    ) -> None:
        """Of the nodes made from one that is gone, the last with its operator takes its id, else the last of all."""
        families: dict[Mark, list[Node]] = defaultdict(list)
        for node, ancestor in ancestors.items():
            families[ancestor].append(node)
        for ancestor, nodes in families.items():
            if ancestor.id is None or ancestor.id in taken or ancestor.record is None:
                continue
            old = self._file.nodes[ancestor.record]
            heirs = [node for node in nodes if _family(node.op) == _family(old.kind)]
            same = [node for node in heirs if targets[node] == old.target]
            # A getitem stands for a decomposed operator's one result, but not for a tuple or a delegated node.
            was_tuple = (old.val or "").startswith("[")
            others = [n for n in heirs if targets[n] != "getitem" or not (was_tuple or marks[n].is_replacement)]
            others = [node for node in others if targets[node] != DELEGATE_CALL]
            if same or others:
                heir = marks[(same or others)[-1]]
                heir.id, heir.record, heir.origins = ancestor.id, ancestor.record, ancestor.origins
                taken.add(ancestor.id)

    def _match_by_structure(
        self,
        nodes: list[Node],
        marks: dict[Node, Mark],
        targets: dict[Node, str],
        previous: Sequence[int],
        taken: set[int],
    ) -> None:
        """Tracing makes placeholders and getitems ahead of their turn, and Dynamo makes every node out of our sight."""
        gone: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        for row in reversed(previous):
            if self._file.nodes[row].id not in taken:
                gone[_shape_of_record(self._file.nodes[row])].append(row)
        for node in nodes:
            shape: tuple[Any, ...] = (_family(node.op), targets[node])
            if _family(node.op) == "call":
                inputs = frozenset(self._lineage.mark(source).id for source in node.all_input_nodes)
                shape = (targets[node], inputs, str(node.args[-1] if targets[node] == "getitem" else None))
            mark = marks[node]
            if gone.get(shape):
                mark.record = gone[shape].pop()
                old = self._file.nodes[mark.record]
                mark.id, mark.origins = old.id, old.origins
            else:
                mark.id, mark.record = self.new_id(), None

    @staticmethod
    def _origins(node: Node, ancestors: dict[Node, Mark], marks: dict[Node, Mark]) -> tuple[int, ...]:
        """A node that was inserted to feed a replacement comes from what that replaced."""
        if node not in ancestors:
            user = next((user for user in node.users if user in ancestors and marks[user].is_replacement), None)
            if user is None:
                return ()
            ancestors[node], marks[node].is_replacement = ancestors[user], True
        origin = ancestors[node].id
        return () if origin is None else (origin,)
