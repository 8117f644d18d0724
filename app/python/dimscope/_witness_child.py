"""A script that runs a program on the installed runtime, in a process that the runtime is free to kill.

It reads its job as JSON, and keeps one file for each method, in the folder that it is given, up to date.
"""

import contextlib
import importlib
import json
import sys
from pathlib import Path
from typing import Any

import torch

_KERNEL_LIBRARIES = ("executorch.kernels.quantized", "executorch.extension.llm.custom_ops.custom_ops")


def _read(job: dict[str, Any], place: dict[str, int]) -> bytes:
    with open(job["data"], "rb") as file:
        file.seek(place["offset"])
        return file.read(place["size"])


def _in_order(tensor: torch.Tensor, order: list[int]) -> torch.Tensor:
    """The view of `tensor`, whose dims are listed as they lie in memory, that has the logical sizes."""
    return tensor.permute([order.index(dim) for dim in range(len(order))])


def _argument(job: dict[str, Any], value: dict[str, Any], array: dict[str, Any] | None) -> Any:
    if array is None:
        return value["val"].get("string_val")
    stored = torch.empty([array["sizes"][dim] for dim in array["dim_order"]], dtype=getattr(torch, array["dtype"]))
    if array["size"]:
        stored = torch.frombuffer(bytearray(_read(job, array)), dtype=stored.dtype).reshape(stored.shape)
    tensor = _in_order(stored, array["dim_order"])
    if value["val_type"] != "Tensor":
        return tensor.item()
    order = value["val"]["dim_order"]
    return _in_order(tensor.permute(order).contiguous(), order)


def _run(job: dict[str, Any], name: str, report: Path) -> None:
    from executorch.extension.pybindings import portable_lib

    arguments = [_argument(job, *pair) for pair in job["methods"][name]]
    files = [_read(job, place) for place in [job["pte"], *job["ptds"]]]
    stage = "load"
    try:
        torch.save({"stage": stage}, report)
        module = portable_lib._load_for_executorch_from_buffer(*files)
        if len(files) == 1:  # The module would load the method only in its first call.
            portable_lib._load_program_from_buffer(*files).load_method(name)
        stage = "run"
        torch.save({"stage": stage}, report)
        outputs = module.run_method(name, arguments)
    except Exception as error:  # The runtime's refusal.
        torch.save({"stage": stage, "error": str(error)}, report)
    else:
        torch.save(
            {"outputs": [torch.as_tensor(one) if isinstance(one, (int, float)) else one for one in outputs]}, report
        )


def main() -> None:
    job = json.load(sys.stdin)
    importlib.import_module("executorch.extension.pybindings.portable_lib")
    for library in _KERNEL_LIBRARIES:
        with contextlib.suppress(Exception):  # Not every build has it.
            importlib.import_module(library)
    for index, name in enumerate(job["methods"]):
        _run(job, name, Path(sys.argv[1], str(index)))


if __name__ == "__main__":
    main()
