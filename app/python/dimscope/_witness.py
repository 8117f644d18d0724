"""Has the installed runtime run the last program on its example, where dimscope could not predict the outcome."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch

from dimscope._tensors import Tensors, has_data
from dimscope._trace_file import TraceFile, version_of

#: The releases whose runtime dimscope models, both ends included.
MODELLED_RELEASES = ((1, 0), (1, 6))
#: The backends whose blobs it runs.
MODELLED_BACKENDS: set[str] = set()

_SECONDS = 120


def _is_modelled(release: str) -> bool:
    minor = re.fullmatch(r"(\d+)\.(\d+)\.\d+(\+.*)?", release)
    return minor is not None and MODELLED_RELEASES[0] <= (int(minor[1]), int(minor[2])) <= MODELLED_RELEASES[1]


def _can_tell_more(emission: dict[str, Any], *, is_asked: bool) -> bool:
    plans = emission["program"]["execution_plan"]
    backends = {delegate["id"] for plan in plans for delegate in plan["delegates"]} - MODELLED_BACKENDS
    if is_asked or not backends:
        return is_asked or not _is_modelled(version_of("executorch") or "")
    try:
        from executorch.extension.pybindings import portable_lib
    except ImportError:  # A build with no runtime.
        return False
    return backends <= set(portable_lib._get_registered_backend_names())


def _job(file: TraceFile, emission: dict[str, Any]) -> dict[str, Any]:
    """What the child needs to read the program and each method's example out of the side file."""
    assert file.data is not None
    plans = {plan["name"]: plan for plan in emission["program"]["execution_plan"]}
    methods = {}
    for method in emission["methods"]:
        examples = [step.example for step in file.steps if step.lane == method["lane"] and step.example]
        plan = plans[method["name"]]
        if examples and len(examples[-1]["inputs"]) == len(plan["inputs"]):
            arrays = [file.tensors.get(key) for key in examples[-1]["inputs"]]
            methods[method["name"]] = [(plan["values"][index], array) for index, array in zip(plan["inputs"], arrays)]
    return {"data": str(file.data.path), "pte": emission["pte"], "ptds": emission["ptds"], "methods": methods}


def _run_child(job: dict[str, Any], folder: Path) -> int | None:
    """Returns its exit status, or None if it ran out of time."""
    command = [sys.executable, str(Path(__file__).with_name("_witness_child.py")), str(folder)]
    try:
        return subprocess.run(command, input=json.dumps(job).encode(), capture_output=True, timeout=_SECONDS).returncode
    except subprocess.TimeoutExpired:
        return None


def _testimony(report: Path, status: int | None, file: TraceFile, tensors: Tensors) -> dict[str, Any] | str:
    """Or why there is none."""
    saved = torch.load(report, weights_only=True) if report.exists() else {}
    if "outputs" in saved:
        return {"results": [tensors.key_of(output) if has_data(output) else None for output in saved["outputs"]]}
    if "error" in saved:
        message = file.sources.scrub(saved["error"])
        code = re.search(r"0x:?([0-9a-fA-F]+)", message)
        return {"stage": saved["stage"], "message": message, "error_code": int(code[1], 16)} if code else message
    if status is None:
        return f"it took more than {_SECONDS} s"
    ending = f"its process ended with status {status}"
    return {"stage": saved["stage"], "message": ending} if saved else ending


def call_witness(file: TraceFile, tensors: Tensors, *, is_asked: bool) -> None:
    emission = file.emissions[-1] if file.emissions else {}
    file.finish_storing()
    if "pte" not in emission or file.data is None or not _can_tell_more(emission, is_asked=is_asked):
        return
    job = _job(file, emission)
    with tempfile.TemporaryDirectory() as folder:
        status = _run_child(job, Path(folder))
        methods = {method["name"]: method for method in emission["methods"]}
        for index, name in enumerate(job["methods"]):
            testimony = _testimony(Path(folder, str(index)), status, file, tensors)
            if isinstance(testimony, str):
                file.note(f"the installed runtime did not run {name}: {testimony}")
            else:
                methods[name]["witness"] = testimony
