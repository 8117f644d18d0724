"""The quantization that Arm's passes fold into a node's meta, which is then part of what the node computes."""

from typing import Any

from dimscope._trace_file import TraceFile, to_json
from dimscope._values import dtype_name, number_json

QPARAM_KEYS = {"input_qparams": "inputs", "output_qparams": "outputs"}
_FIELDS = ("scale", "zp", "qmin", "qmax", "dtype", "axis")


def _listed(numbers: Any) -> list[Any]:
    return numbers if isinstance(numbers, list) else [numbers]


def is_qparams(value: Any) -> bool:
    return isinstance(value, tuple) and getattr(value, "_fields", ())[: len(_FIELDS)] == _FIELDS


def holds_qparams(value: Any) -> bool:
    """Whether it maps the positions of operands or results to their quantization."""
    return isinstance(value, dict) and all(type(key) is int and is_qparams(item) for key, item in value.items())


class QParams:
    """The trace's table of them. Each lists a scale for every channel, so nodes refer to it by index."""

    def __init__(self, file: TraceFile) -> None:
        self._file = file
        self._by_id: dict[int, tuple[Any, int]] = {}  # Holds each, so that its id is not used again.
        self._by_text: dict[str, int] = {}

    def json_of(self, meta: dict[str, Any]) -> str | None:
        sides = {
            side: [[position, self._index_of(qparams)] for position, qparams in meta[key].items()]
            for key, side in QPARAM_KEYS.items()
            if meta.get(key) and holds_qparams(meta[key])
        }
        return to_json(sides) if sides else None

    def _index_of(self, qparams: Any) -> int:
        if id(qparams) not in self._by_id:
            row = {
                "scales": [number_json(float(scale)) for scale in _listed(qparams.scale)],
                "zero_points": [int(point) for point in _listed(qparams.zp)],
                "range": [int(qparams.qmin), int(qparams.qmax)],
                "dtype": dtype_name(qparams.dtype),
                "axis": int(qparams.axis),
            }
            text = to_json(row)
            if text not in self._by_text:
                self._by_text[text] = len(self._file.qparams)
                self._file.qparams.append(text)
            self._by_id[id(qparams)] = qparams, self._by_text[text]
        return self._by_id[id(qparams)][1]
