"""What PyTorch computes for the example inputs: the truth that every snapshot is compared with."""

import contextlib
import copy
import io
import random
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from dimscope._operators import Operators
from dimscope._tensors import Tensors, has_data
from dimscope._trace_file import TraceFile

_SCALAR_TYPES = {bool: torch.bool, int: torch.int64, float: torch.float64}


@contextlib.contextmanager
def unnoticed() -> Iterator[None]:
    """The script must draw the same random numbers, and print the same, as it would without us."""
    generators = [module for module in (random, sys.modules.get("numpy.random")) if module]
    with contextlib.ExitStack() as stack:
        for module in generators:
            restore, state = (
                (module.setstate, module.getstate()) if module is random else (module.set_state, module.get_state())
            )
            stack.callback(restore, state)
        stack.enter_context(torch.random.fork_rng(devices=[]))
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        yield


def keys_of(values: Any, tensors: Tensors) -> list[str | None]:
    """Stores the tensors and numbers among `values`."""
    leaves = [
        torch.tensor(leaf, dtype=_SCALAR_TYPES[type(leaf)]) if type(leaf) in _SCALAR_TYPES else leaf
        for leaf in pytree.tree_leaves(values)
    ]
    return [tensors.key_of(leaf) if has_data(leaf) else None for leaf in leaves]


def ranges_of(program: ExportedProgram) -> dict[str, list[int | None]] | None:
    """The least and the greatest size that each symbol may take. None stands for no bound."""
    return {
        str(symbol): [int(end) if end.is_Integer else None for end in (bounds.lower, bounds.upper)]
        for symbol, bounds in program.range_constraints.items()
        if symbol.is_Symbol
    } or None


def frozen_dims_of(program: ExportedProgram) -> dict[str, list[int]] | None:
    """For each input, the dims that were asked to be dynamic and that the export has fixed, as Dim.AUTO lets it."""
    frozen = {}
    for node in program.graph.find_nodes(op="placeholder"):
        sizes = enumerate(getattr(node.meta.get("val"), "shape", ()))
        if dims := [dim for dim, size in sizes if isinstance(size, torch.SymInt) and size.node.expr.is_number]:
            frozen[node.name] = dims
    return frozen or None


def _buffer_states(model: Any) -> dict[str, tuple[Any, int]]:
    buffers = model.named_buffers() if isinstance(model, torch.nn.Module) else ()
    return {name: (buffer, 0 if buffer.is_inference() else buffer._version) for name, buffer in buffers}


class Examples:
    def __init__(self, file: TraceFile, tensors: Tensors, operators: Operators) -> None:
        self._file = file
        self._operators = operators
        self._tensors = tensors
        #: The buffers that a call of a model was seen to change.
        self.state_buffers: set[str] = set()

    def record(self, original: torch.nn.Module | ExportedProgram, program: ExportedProgram) -> dict[str, Any]:
        """Runs a copy of the model on a copy of the inputs that it was exported with: a call may change either."""
        inputs = program.example_inputs
        example = {"inputs": keys_of(inputs, self._tensors)}
        try:
            with unnoticed(), torch.no_grad():
                results = self._run(self._copy_of(original), inputs, program)
        except Exception as error:  # The user's model.
            self._file.note(f"PyTorch could not run a copy of the model: {type(error).__name__}: {str(error)[:200]}")
            return example
        return example | {"results": keys_of(results, self._tensors)}

    def _copy_of(self, original: torch.nn.Module | ExportedProgram) -> Any:
        copies = {
            id(weight): torch.nn.Parameter(mapped, weight.requires_grad)
            for weight, mapped in self._tensors.mapped_copies(original.parameters())
        }
        twin = copy.deepcopy(original, copies)
        return twin.module() if isinstance(twin, ExportedProgram) else twin

    def _run(self, model: Any, inputs: tuple[Any, Any], program: ExportedProgram) -> Any:
        args, kwargs = pytree.tree_map_only(torch.Tensor, lambda tensor: copy.deepcopy(tensor.detach()), inputs)
        before = _buffer_states(model)
        with self._operators.recording_calls(program.graph_module):
            results = model(*args, **kwargs)
        for name, (buffer, version) in _buffer_states(model).items():
            if name in before and (before[name][0] is not buffer or before[name][1] != version):
                self.state_buffers.add(name)
        return results
