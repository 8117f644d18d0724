"""Which node each new node came from.

Most passes build a new graph, in which names change and debug handles repeat. So we watch nodes being made: a node
comes from the one that an interpreter was running, that was being copied, or whose uses it took over. The marks are
kept beside the nodes, never in their `meta`, which passes copy and the emitter reads.
"""

import dataclasses
import sys
import threading
import weakref
from types import CodeType, FrameType
from typing import Any

from torch.fx import Node

from dimscope._patching import Function
from dimscope._sources import Line, Owner, Sources
from dimscope._watch import Watch

_USER, _COMPILER = Owner.USER, Owner.COMPILER  # Looked up for each frame of each new node's stack.


@dataclasses.dataclass(slots=True, eq=False)
class Mark:
    """What we know of one fx node."""

    parent: "Mark | None" = None
    is_replacement: bool = False
    made_at: Line | None = None
    #: The lane and the snapshot that this node, or its parent at the time, was last seen in.
    seen: tuple[int, int] | None = None

    # Settled by the first snapshot that holds the node.
    id: int | None = None
    record: int | None = None  # Its latest row in the trace, or that of the node whose id it took.
    origins: tuple[int, ...] = ()
    watch: Watch | None = None

    def ancestor(self) -> "Mark | None":
        """The nearest mark that has an id: this one, or one that it came from."""
        mark: Mark | None = self
        while mark is not None and mark.id is None:
            mark = mark.parent
        return mark


class _Running(threading.local):
    node: Node | None = None


class Lineage:
    def __init__(self, sources: Sources, boundary: CodeType) -> None:
        """`boundary` is the function that calls a pass: the frames beyond it are not that pass's."""
        self._sources = sources
        self._boundary = boundary
        self._marks: weakref.WeakKeyDictionary[Node, Mark] = weakref.WeakKeyDictionary()
        self._running = _Running()
        self.notes_lines = True
        #: The first of the user's own lines to edit a graph since the last snapshot.
        self.first_edit: Line | None = None
        #: How often a node of any graph has been made, rewired or erased.
        self.edits = 0

    def mark(self, node: Node) -> Mark:
        mark = self._marks.get(node)
        if mark is None:
            mark = self._marks[node] = Mark()
        return mark

    def id_of(self, node: Node) -> int | None:
        """The id of the node, or of the one that it came from if no snapshot holds it yet."""
        ancestor = self.mark(node).ancestor()
        return ancestor.id if ancestor else None

    def working_on(self, node: Node, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Calls `function`. The nodes that it creates come from `node`."""
        outer, self._running.node = self._running.node, node
        try:
            return function(*args, **kwargs)
        finally:
            self._running.node = outer

    def created(self, node: Node) -> None:
        self.edits += 1
        mark = self._marks[node] = Mark()
        running = self._running.node
        if running is not None:
            mark.parent = self.mark(running)
            mark.seen = mark.parent.seen
            if running.op == node.op and (running.target is node.target or node.op != "call_function"):
                mark.made_at = mark.parent.made_at
                return  # Only carried over, which is what most passes do to most nodes.
        if self.notes_lines:
            mark.made_at = self._calling_line()

    def replaced(self, old: Node, new: Node) -> None:
        mark, parent = self.mark(new), self.mark(old)
        if mark.id is None and mark.parent is None and not _descends(parent, mark):
            mark.parent, mark.is_replacement = parent, True

    def edited(self, *, changes_nodes: bool = True) -> None:
        self.edits += changes_nodes
        frame: FrameType | None = sys._getframe()
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            frame = frame.f_back
        if frame and self.first_edit is None and self._sources.owner(frame.f_code.co_filename) == Owner.USER:
            self.first_edit = Line(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)

    def _calling_line(self) -> Line | None:
        """The innermost of the user's lines in the running pass, else of the compiler's."""
        found = None
        owner_of, boundary = self._sources.owner, self._boundary
        frame: FrameType | None = sys._getframe()
        while frame is not None and (code := frame.f_code) is not boundary:
            owner = owner_of(code.co_filename)
            if owner is _USER:
                return Line(code.co_filename, frame.f_lineno, code.co_name)
            if found is None and owner is _COMPILER:
                found = Line(code.co_filename, frame.f_lineno, code.co_name)
            frame = frame.f_back
        return found


def _descends(mark: Mark | None, ancestor: Mark) -> bool:
    while mark is not None and mark is not ancestor:
        mark = mark.parent
    return mark is ancestor
