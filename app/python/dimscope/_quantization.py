"""What it takes to judge a quantized model against the float one: its calibration, and the weights that it replaced."""

import collections
import dataclasses
import functools
import inspect
import math
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.utils import _pytree as pytree

from dimscope._examples import keys_of
from dimscope._lanes import Lanes
from dimscope._lineage import Lineage
from dimscope._sources import Line
from dimscope._tensors import Tensors, has_data
from dimscope._trace_file import TraceFile

_MOST_BATCHES = 32
_MOST_BYTES = 64 * 1024 * 1024


def observers_in(module: GraphModule) -> list[Node]:
    calls = module.graph.find_nodes(op="call_module", sort=False)
    return [node for node in calls if str(node.target).startswith("activation_post_process")]


def exclusion_of(quantizer: Any) -> str | None:
    """How this quantizer is told to leave a module in float."""
    if hasattr(quantizer, "set_filter_function"):
        return "filter" if getattr(quantizer, "filter_fn", None) is None else "further_filter"
    return "module_name" if hasattr(quantizer, "set_module_name") else None


def _range_seen_by(observer: Any) -> list[float]:
    """The least is above the greatest if it saw nothing. Both are NaN if it keeps no range."""
    observer = getattr(observer, "activation_post_process", observer)
    if not has_data(getattr(observer, "min_val", None)):
        return [math.nan, math.nan]
    if observer.min_val.numel() == 0:
        return [math.inf, -math.inf]
    return [float(observer.min_val.min()), float(observer.max_val.max())]


def _asked_by(node: Node) -> list[str]:
    annotation = node.meta.get("quantization_annotation")
    inputs = [spec for spec in getattr(annotation, "input_qspec_map", {}).values() if spec is not None]
    output = getattr(annotation, "output_qspec", None)
    asked = {
        "inputs": bool(inputs),
        "output": output is not None,
        "follows": bool(inputs) and all(hasattr(spec, "edge_or_node") for spec in (*inputs, output)),
    }
    return [name for name, is_asked in asked.items() if is_asked]


def _parts_of(tensor: Any) -> Iterator[torch.Tensor]:
    """The plain tensors inside a subclass: codes, scales and zero points."""
    if has_data(tensor):
        yield tensor
    elif hasattr(tensor, "__tensor_flatten__"):
        for name in tensor.__tensor_flatten__()[0]:
            yield from _parts_of(getattr(tensor, name))


@dataclasses.dataclass
class _Calls:
    count: int = 0
    batches: list[list[str | None]] = dataclasses.field(default_factory=list)


class Quantization:
    def __init__(self, file: TraceFile, tensors: Tensors, lineage: Lineage, lanes: Lanes) -> None:
        self._file = file
        self._tensors = tensors
        self._lineage = lineage
        self._lanes = lanes
        self._by_lane: dict[int | None, _Calls] = collections.defaultdict(_Calls)
        self._by_module: weakref.WeakKeyDictionary[GraphModule, _Calls] = weakref.WeakKeyDictionary()
        self._room = _MOST_BYTES

    def calls_of(self, module: GraphModule) -> _Calls:
        """A copy of a model has its observers' ranges, and so shares its calls."""
        if module not in self._by_module:
            seen = self._lanes.last_seen(module)
            self._by_module[module] = self._by_lane[seen[0].index if seen else None]
        return self._by_module[module]

    def called(self, module: GraphModule, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Notes one call of a model that has observers."""
        inputs = list(inspect.signature(module.forward).bind(*args, **kwargs).arguments.values())
        tensors = [leaf for leaf in pytree.tree_leaves(inputs) if isinstance(leaf, torch.Tensor)]
        if not all(map(has_data, tensors)):
            return
        calls = self.calls_of(module)
        calls.count += 1
        size = sum(tensor.nbytes for tensor in tensors)
        if self._file.data is not None and len(calls.batches) < _MOST_BATCHES and size <= self._room:
            self._room -= size
            self._tensors.distrust_samples()  # A loader may fill one buffer again and again.
            calls.batches.append(keys_of(inputs, self._tensors))

    def calibration_of(self, module: GraphModule, calls: _Calls) -> dict[str, Any]:
        """Of a model that is about to be converted, and that the last snapshot holds."""
        observers = observers_in(module)
        asked = [(self._lineage.id_of(node), _asked_by(node)) for node in module.graph.nodes]
        row = {
            "calls": calls.count,
            "batches": list(calls.batches),
            "annotations": [pair for pair in asked if pair[1]],
            "observers": [self._lineage.id_of(node) for node in observers],
        }
        if self._file.data is not None:
            ranges = [_range_seen_by(module.get_submodule(str(node.target))) for node in observers]
            row["ranges"] = self._tensors.key_of(torch.tensor(ranges, dtype=torch.float64))
        return row

    def replaced(self, model: torch.nn.Module, before: dict[str, Any], line: Line | None, *, is_filtered: bool) -> None:
        """Stores each of the weights `before` that now has a quantized tensor in its place."""
        for name, weight in model.named_parameters(remove_duplicate=False):
            if has_data(weight) or not has_data(before.get(name)):
                continue
            module = name.rpartition(".")[0]
            self._file.float_weights.append(
                {
                    "module": module,
                    "values": self._tensors.key_of(before[name]),
                    "parts": [self._tensors.key_of(part) for part in _parts_of(weight)],
                    "source": self._file.sources.index(line),
                    "filtered": is_filtered,
                }
            )


def watch_calls(module: GraphModule, on_call: Callable[[GraphModule, tuple[Any, ...], dict[str, Any]], None]) -> None:
    """Each graph module has a class of its own. Unlike a hook, a change to that is neither copied nor pickled."""
    forward = type(module).forward

    @functools.wraps(forward)
    def watched(self: GraphModule, *args: Any, **kwargs: Any) -> Any:
        if not torch.compiler.is_compiling():
            on_call(self, args, kwargs)
        return forward(self, *args, **kwargs)

    type(module).forward = watched
