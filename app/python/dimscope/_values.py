"""Vals, specs, arguments and targets as the trace spells them.

Reading a symbolic size must not add a guard to its shape environment, or the compile could change. So nothing here
compares, hashes or converts one.
"""

import dataclasses
import enum
import functools
import itertools
import json
import math
import operator
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch

from dimscope._trace_file import to_json

DELEGATE_CALL = "executorch_call_delegate"

# The namespaces whose operators dimscope computes itself.
OWN_NAMESPACES = {"aten", "dim_order_ops", "executorch_prim", "llama", "quantized_decomposed", "torchao"}

_SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
_PLAIN = frozenset((int, bool, str, float))
_INT64 = range(-(2**63), 2**63)
_LONGEST_TEXT = 200
_MOST_ITEMS = 12
_DEEPEST_TEXT = 3
_MOST_KEPT_TEXTS = 1024
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_MEMORY_FORMATS = {
    torch.contiguous_format: "contiguous",
    torch.preserve_format: "preserve",
    torch.channels_last: "channels_last",
    torch.channels_last_3d: "channels_last_3d",
}
_DYNAMISM = ("fixed", "bounded", "unbounded")

# Attributes of a TensorSpec that have a field in the trace, or that only restate one, or that hold data.
_SPEC_FIELDS = frozenset(
    ("scalar_type", "shape", "stride", "dim_order", "const", "shape_dynamism", "mem_id", "mem_offset", "lifetime")
) | {"storage", "requires_grad", "layout", "is_sparse", "mem_obj_id"}
_SPEC_DEFAULTS = {"alignment": "16", "device": "CPU", "device_index": "0", "storage_base_offset": "0"}


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def number_json(number: float) -> float | str:
    """JSON has no infinity and no NaN."""
    return number if math.isfinite(number) else str(number)


@functools.lru_cache(maxsize=4096)
def _expression_text(expression: Any) -> str:
    return str(expression)[:_LONGEST_TEXT]


def _expression(size: Any) -> str:
    """Empty for a size that is a plain number."""
    if isinstance(size, _SYMBOLIC) and not size.node.expr.is_number:
        return _expression_text(size.node.expr)
    return ""


def _hint(size: Any) -> int:
    """The size for the example input. One that depends on the data has its upper bound, else 1."""
    if not isinstance(size, _SYMBOLIC):
        return int(size)
    if size.node.hint is not None:
        return int(size.node.hint)
    bound = size.node.shape_env.bound_sympy(size.node.expr).upper
    return int(bound) if bound.is_Integer and 0 <= bound < 2**31 else 1


@functools.lru_cache(maxsize=4096)
def _val_json(
    dtype: torch.dtype, sizes: tuple[int, ...], strides: tuple[int, ...], offset: int, symbols: tuple[str, ...] = ()
) -> str:
    row: dict[str, Any] = {"dtype": dtype_name(dtype), "sizes": sizes, "strides": strides}
    if offset:
        row["offset"] = offset
    if any(symbols):
        row["symbolic"] = symbols
    return to_json(row)


def _tensor_val(tensor: torch.Tensor) -> str | None:
    try:
        sizes, strides, offset = tensor.shape, tensor.stride(), tensor.storage_offset()
    except RuntimeError:  # A sparse or nested tensor.
        return None
    if not tensor._has_symbolic_sizes_strides:
        return _val_json(tensor.dtype, sizes, strides, offset)
    symbols = tuple(map(_expression, sizes))
    return _val_json(tensor.dtype, tuple(map(_hint, sizes)), tuple(map(_hint, strides)), _hint(offset), symbols)


def example_layout(tensor: torch.Tensor) -> tuple[torch.dtype, tuple[int, ...], tuple[int, ...]]:
    """The dtype, the sizes and the strides for the example input."""
    return tensor.dtype, tuple(map(_hint, tensor.shape)), tuple(map(_hint, tensor.stride()))


def val_json(val: Any) -> str:
    if isinstance(val, torch.Tensor):
        return _tensor_val(val) or to_json(short_text(val))
    if isinstance(val, (list, tuple)):
        items = (_tensor_val(item) if isinstance(item, torch.Tensor) else None for item in val)
        return "[" + ",".join(item or "null" for item in items) + "]"
    return to_json(short_text(val))


def _is_spec_type(cls: Any) -> bool:
    return any(base.__name__ == "TensorSpec" for base in cls.__mro__)


is_spec_type: Callable[[type], bool] = functools.cache(_is_spec_type)


def own_attributes(spec: Any) -> dict[str, Any]:
    """Any ordinary look at a view's spec, even isinstance, runs its guards, which are slow and can raise."""
    attributes: dict[str, Any] = object.__getattribute__(spec, "__dict__")
    return attributes


def _attributes(spec: Any) -> dict[str, Any]:
    own = own_attributes(spec)
    if "_base" not in own:
        return own
    base = _attributes(own["_base"])
    return own | {name: base[name] for name in own["_base_fields"] if name in base}


def _spec_row(spec: dict[str, Any]) -> dict[str, Any]:
    row: dict[str, Any] = {
        "dtype": dtype_name(spec["scalar_type"]),
        "sizes": [_hint(size) for size in spec["shape"]],
        "dim_order": [int(dim) for dim in spec["dim_order"]],
    }
    if spec["shape_dynamism"]:
        row["dynamism"] = _DYNAMISM[spec["shape_dynamism"]]
    if spec["const"]:
        row["const"] = True
    if spec["mem_id"] is not None and spec["mem_offset"] is not None:
        row["allocation"] = [spec["mem_id"], spec["mem_offset"]]
    if None not in spec["lifetime"]:
        row["lifetime"] = spec["lifetime"]
    return row


def spec_json(spec: Any) -> str:
    if is_spec_type(type(spec)):
        return to_json(_spec_row(_attributes(spec)))
    if isinstance(spec, (list, tuple)):
        return to_json([_spec_row(_attributes(item)) if is_spec_type(type(item)) else None for item in spec])
    return to_json(short_text(spec))


def _has_odd_strides(spec: dict[str, Any]) -> bool:
    """Whether the strides, which the emitter ignores, contradict the dim order."""
    sizes, strides, order = spec["shape"], spec["stride"], spec["dim_order"]
    if not all(type(number) is int for number in (*sizes, *strides)) or not len(sizes) == len(strides) == len(order):
        return False
    steps = [strides[dim] for dim in order if dim in range(len(sizes)) and sizes[dim] > 1]
    return steps != sorted(steps, reverse=True)


def spec_extras(spec: Any, prefix: str = "spec") -> Iterator[tuple[str, str]]:
    """What backends and other passes have hung on a spec."""
    if is_spec_type(type(spec)):
        attributes = _attributes(spec)
        if _has_odd_strides(attributes):
            yield f"{prefix}.stride", short_text(attributes["stride"])
        for name in attributes.keys() - _SPEC_FIELDS:
            value = attributes[name]
            if value is not None and name[0] != "_" and (text := short_text(value)) != _SPEC_DEFAULTS.get(name):
                yield f"{prefix}.{name}", text
    elif isinstance(spec, (list, tuple)):
        for position, item in enumerate(spec):
            yield from spec_extras(item, f"{prefix}[{position}]")


def meta_extras(key: str, value: Any) -> list[tuple[str, str]]:
    """A record of plain values is kept field by field, since a backend may have put a node's meaning there."""
    if type(value) in _PLAIN:
        return [(key, short_text(value))]
    is_record = dataclasses.is_dataclass(value) and not isinstance(value, type)
    fields = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)} if is_record else {}
    if not fields or not all(isinstance(item, (str, int, float)) for item in fields.values()):
        return [(key, short_text(value))]
    return [(f"{key}.{name}", short_text(item)) for name, item in fields.items()]


def short_text(value: Any, depth: int = 0) -> str:
    """Any object, briefly, with neither addresses nor tensor data."""
    text = str(value) if type(value) in _PLAIN else _text(value, depth)
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "..."


def is_frozen(cls: type) -> bool:
    return bool(getattr(getattr(cls, "__dataclass_params__", None), "frozen", False))


_frozen_texts: dict[tuple[int, int], tuple[Any, str]] = {}  # Holds each value, so that its id is not used again.


def _frozen_text(value: Any, depth: int) -> str:
    """A quantizer hangs the same few specs on every node."""
    if (id(value), depth) not in _frozen_texts:
        if len(_frozen_texts) == _MOST_KEPT_TEXTS:
            _frozen_texts.clear()
        _frozen_texts[id(value), depth] = value, _composite_text(value, depth)
    return _frozen_texts[id(value), depth][1]


def _text(value: Any, depth: int) -> str:
    if type(value) is dict and depth < _DEEPEST_TEXT:
        return _composite_text(value, depth + 1)
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, (str, int, float, torch.dtype, torch.qscheme, torch.memory_format)):
        return str(value)
    if isinstance(value, _SYMBOLIC):
        return _expression_text(value.node.expr)
    if isinstance(value, torch.Tensor):
        return f"{dtype_name(value.dtype)}{_text(list(value.shape), 0)}"
    if isinstance(value, (torch.fx.Node, type)):
        return str(getattr(value, "__name__", value))
    is_large = isinstance(value, (torch.nn.Module, torch.export.ExportedProgram, bytes, bytearray))
    if is_large or depth >= _DEEPEST_TEXT or hasattr(value, "__array__"):
        return type(value).__name__
    return (_frozen_text if is_frozen(type(value)) else _composite_text)(value, depth + 1)


def _composite_text(value: Any, depth: int) -> str:
    def joined(items: list[Any], spell: Callable[[Any], str]) -> str:
        return ", ".join([*map(spell, items[:_MOST_ITEMS]), *["..."] * (len(items) > _MOST_ITEMS)])

    def pair(item: tuple[Any, Any]) -> str:
        return f"{short_text(item[0], depth)}: {short_text(item[1], depth)}"

    if isinstance(value, Mapping):
        return "{" + joined(list(value.items()), pair) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + joined(list(value), lambda item: short_text(item, depth)) + "]"
    if isinstance(value, (set, frozenset)):
        return "{" + joined(sorted(short_text(item, depth) for item in value), str) + "}"
    if dataclasses.is_dataclass(value):
        fields = [(field.name, getattr(value, field.name, None)) for field in dataclasses.fields(value)]
        return f"{type(value).__name__}({joined([field for field in fields if field[1] is not None], pair)})"
    try:
        return _ADDRESS.sub("", str(value))
    except Exception:  # Someone else's __str__.
        return type(value).__name__


def _constant(value: Any) -> Any:
    if value is None or isinstance(value, (bool, str)) or (isinstance(value, int) and int(value) in _INT64):
        return value
    if isinstance(value, float):
        return {"float": number_json(value)}
    if isinstance(value, torch.dtype):
        return {"dtype": dtype_name(value)}
    if isinstance(value, torch.memory_format):
        return {"memory_format": _MEMORY_FORMATS[value]}
    return {"text": short_text(value)}


@dataclasses.dataclass(frozen=True)
class Slot:
    """Stands for one of a call's tensors."""

    index: int


def _argument_json(value: Any, id_of: Callable[[torch.fx.Node], int]) -> str:
    """Each retrace brings every node here, so the usual kinds of value go round the JSON encoder."""
    if type(value) is int and value in _INT64:
        return str(value)
    if type(value) is float and math.isfinite(value):
        return f'{{"float":{value}}}'
    if isinstance(value, torch.fx.Node):
        return f'{{"node":{id_of(value)}}}'
    if isinstance(value, (list, tuple)):
        return "[" + ",".join([_argument_json(item, id_of) for item in value]) + "]"
    return to_json({"node": value.index} if isinstance(value, Slot) else _constant(value))


def arguments_json(
    args: Sequence[Any], kwargs: Mapping[str, Any], names: tuple[str, ...], id_of: Callable[[torch.fx.Node], int] = id
) -> str:
    """The arguments that were given, under the schema's `names` and in its order."""
    given = list(zip(itertools.chain(names, itertools.repeat("")), args))
    if kwargs:
        given += sorted(kwargs.items(), key=lambda item: names.index(item[0]) if item[0] in names else len(names))
    return "[" + ",".join([f"[{to_json(name)},{_argument_json(value, id_of)}]" for name, value in given]) + "]"


def _type_name(kind: Any) -> str:
    if isinstance(kind, (torch.OptionalType, torch.ListType)):
        return _type_name(kind.getElementType()) + ("?" if isinstance(kind, torch.OptionalType) else "[]")
    return {"number": "Scalar", "SymInt": "int", "SymBool": "bool", "SymFloat": "float"}.get(str(kind), str(kind))


def parameter_row(parameter: Any) -> dict[str, Any]:
    """One of a schema's arguments or returns."""
    row = {"name": parameter.name, "type": _type_name(parameter.real_type), "out": parameter.is_out}
    if parameter.has_default_value():
        row["default"] = json.loads(_argument_json(parameter.default_value, id))
    return row


@dataclasses.dataclass(frozen=True)
class Callee:
    target: str
    dialect: str | None = None
    argument_names: tuple[str, ...] = ()
    is_foreign: bool = False  # An operator of a backend, or of the user.


_callees: dict[int, tuple[Any, Callee]] = {}  # Holds each function, so that its id is not used again.


def callee_of(function: Any) -> Callee:
    """The target of a call_function node."""
    if id(function) not in _callees:
        _callees[id(function)] = function, _describe(function)
    return _callees[id(function)][1]


def _describe(function: Any) -> Callee:
    if isinstance(function, torch._ops.HigherOrderOperator):
        name = function.name()
        return Callee(name, "backend") if name == DELEGATE_CALL else Callee(f"higher_order::{name}")
    if schema := getattr(function, "_schema", None):
        return _describe_operator(function, schema)
    if function is operator.getitem:
        return Callee("getitem")
    module = (getattr(function, "__module__", None) or "").removeprefix("executorch.exir.").removeprefix("_")
    return Callee(f"{module}.{getattr(function, '__name__', type(function).__name__)}")


def _describe_operator(function: Any, schema: Any) -> Callee:
    # A partitioner keeps an operator from being decomposed by giving it another namespace for a while.
    disguises = getattr(sys.modules.get("executorch.exir.program._program"), "transform_op_to_aten_op", {})
    if isinstance(function, torch._ops.OpOverload) and str(function) in disguises:
        return callee_of(disguises[str(function)])
    dialect = {"EdgeOpOverload": "edge", "BackendOpOverload": "backend"}.get(type(function).__name__, "aten")
    if any(argument.is_out for argument in schema.arguments):
        dialect = "backend"
    target = f"{schema.name}.{schema.overload_name}" if schema.overload_name else schema.name
    is_foreign = schema.name.partition("::")[0] not in OWN_NAMESPACES
    return Callee(target, dialect, tuple(argument.name for argument in schema.arguments), is_foreign)
