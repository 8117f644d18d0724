"""What to record of an exception that leaves a pass."""

import traceback
from collections.abc import Iterator
from typing import Any

from torch.fx import Node

from dimscope._lineage import Lineage
from dimscope._sources import Line, Owner, Sources

_LONGEST_MESSAGE = 20_000


def causes_of(error: BaseException | None) -> Iterator[BaseException]:
    """The exception and those that it was raised from: pass managers wrap what a pass raises."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def describe_failure(error: BaseException, ids: set[int], sources: Sources, lineage: Lineage) -> dict[str, Any]:
    """`ids` are the nodes of the graph that the pass was working on."""
    frames = list(traceback.walk_tb(error.__traceback__))[::-1]
    lines = [Line(frame.f_code.co_filename, number, frame.f_code.co_name) for frame, number in frames]
    raised_at = next((line for line in lines if sources.owner(line.file) <= Owner.COMPILER), None)
    message = sources.scrub(str(error)).strip()[:_LONGEST_MESSAGE]
    failure: dict[str, Any] = {"message": f"{type(error).__name__}: {message}".removesuffix(": ")}
    if (source := sources.index(raised_at or sources.best(lines))) is not None:
        failure["source"] = source
    if called_at := next((line for line in lines if sources.owner(line.file) == Owner.USER), None):
        failure["called_at"] = sources.index(called_at)

    # A pass that fails in its loop over nodes has the node in a local variable, which by custom is `node` or `n`.
    # After the loop that is the output node, which says nothing.
    for frame, _ in frames:
        for name in ("node", "n"):
            node = frame.f_locals.get(name)
            if isinstance(node, Node) and node.op != "output" and lineage.id_of(node) in ids:
                return failure | {"node": lineage.id_of(node)}
    return failure


def is_from_compiler(error: BaseException, sources: Sources) -> bool:
    """Whether the script called into ExecuTorch or torch.export, and that raised."""
    files = (sources.shorten(frame.f_code.co_filename) for frame, _ in traceback.walk_tb(error.__traceback__))
    return any(file.startswith(("executorch/exir/", "executorch/backends/", "torch/_export/")) for file in files)
