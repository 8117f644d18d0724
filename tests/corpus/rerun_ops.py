#!/usr/bin/env python3
"""Run recorded one-operator programs on the installed ExecuTorch, and record those that end differently.

    rerun_ops.py OPS_FOLDER --out DIR

The programs were compiled by the newest release. Running the same files on an older runtime shows
which of its kernels had other guards or other faults. DIR gets one case folder for each difference,
and operators.txt, the operators that the release registers.
"""

import argparse
import json
import re
import shutil
from importlib import metadata
from pathlib import Path

import numpy as np
import torch
from executorch.runtime import Runtime
from record_models import run_isolated
from record_ops import DEFAULT_TOLERANCE, compare, in_dim_order, to_array, without_paths

VERSION = metadata.version("executorch").partition("+")[0]
BFLOAT16 = 15


def load_inputs(pte, arrays, orders):
    """The recorded inputs, in the program's own dtypes and dim orders."""
    meta = Runtime.get().load_program(pte).metadata("forward")
    inputs = []
    for i, order in enumerate(orders):
        tensor = torch.from_numpy(arrays[f"input{i}"])
        if meta.input_tensor_meta(i).dtype() == BFLOAT16:
            tensor = tensor.bfloat16()
        inputs.append(in_dim_order(tensor, order))
    return inputs


def numbered(arrays, prefix):
    return [arrays[f"{prefix}{i}"] for i in range(sum(key.startswith(prefix) for key in arrays))]


def outcome(outputs, log, eager, tolerance):
    """The verdict keys of expected.json, or None where the Python binding refused the inputs."""
    result = {"verdict": "abort", "error_code": None, "instruction": None, "log": without_paths(log).splitlines()[:6]}
    if outputs is None:
        return result
    if isinstance(outputs, list):
        fault = compare(outputs, eager, *tolerance)[0] if eager else None
        return result | {"verdict": "wrong" if fault else "ok"}
    code = re.search(r"error:? 0x:?([0-9a-fA-F]+)", outputs)
    if not code:
        return None
    place = re.search(r"failed at instruction \d+:(\d+)", log)
    return result | {"verdict": "error", "error_code": int(code[1], 16), "instruction": place and int(place[1])}


def rerun(case: Path, out: Path) -> None:
    expected = json.loads((case / "expected.json").read_text())
    arrays = dict(np.load(case / "io.npz"))
    pte = (case / "model.pte").read_bytes()
    orders = expected["input_dim_orders"]
    outputs, log = run_isolated(case, load_inputs(pte, arrays, orders))
    tolerance = (6e-2 if "f16" in case.name else DEFAULT_TOLERANCE), int("quant" in case.name)
    result = outcome(outputs, log, numbered(arrays, "eager"), tolerance)
    # Old Python bindings crash on an input of rank 0, before the runtime sees it.
    if result is None or (result["verdict"] == "abort" and [] in orders):
        return
    outputs = outputs if isinstance(outputs, list) else []
    recorded = numbered(arrays, "runtime")
    same_values = not (recorded and outputs) or compare(outputs, recorded, *tolerance)[0] is None
    if same_values and all(result[key] == expected[key] for key in ("verdict", "error_code", "instruction")):
        return
    arrays = {key: value for key, value in arrays.items() if not key.startswith("runtime")}
    if "eager0" in arrays:
        arrays |= {f"runtime{i}": to_array(value) for i, value in enumerate(outputs)}
    folder = out / f"{case.name}.et{VERSION}"
    folder.mkdir(exist_ok=True)
    shutil.copy(case / "model.pte", folder)
    np.savez(folder / "io.npz", **arrays)
    (folder / "expected.json").write_text(json.dumps(expected | result | {"executorch": VERSION}, indent=1) + "\n")
    print(case.name, expected["verdict"], "->", result["verdict"], result["error_code"], flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    torch.set_num_threads(1)
    options.out.mkdir(parents=True, exist_ok=True)
    operators = sorted(Runtime.get().operator_registry.operator_names)
    (options.out / "operators.txt").write_text("\n".join(operators) + "\n")
    for path in sorted(options.cases.glob("*/expected.json")):
        rerun(path.parent, options.out)


if __name__ == "__main__":
    main()
