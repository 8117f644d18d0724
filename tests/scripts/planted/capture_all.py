"""Capture each planted fault, and record what really becomes of the compile: python capture_all.py DIR [NAME ...]"""

import copy
import json
import sys
from pathlib import Path

import dimscope
import faults
import subtle_faults
import torch
from harness import Compile
from record_models import compare, run_isolated
from record_ops import prepare_process
from torch.utils._pytree import tree_leaves

CASES = faults.CASES | subtle_faults.CASES
COMPILES = faults.COMPILES | subtle_faults.COMPILES


def real_verdict(folder, program, model, inputs):
    (folder / "model.pte").write_bytes(program.buffer)
    outputs, _ = run_isolated(folder, list(inputs))
    if not isinstance(outputs, list):
        return "error"
    with torch.no_grad():
        return "ok" if compare(outputs, tree_leaves(model(*inputs)), None)[0] else "wrong"


def capture(name, folder):
    torch.manual_seed(0)
    compile_ = COMPILES.get(name, Compile)()
    model = copy.deepcopy(compile_.model)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with dimscope.capture(folder / "model.trace.json"):
            program = CASES[name](compile_)
    except Exception as error:
        return {"verdict": "error", "raised": repr(error)[:300]}
    if program is None:
        return {"verdict": None}
    return {"verdict": real_verdict(folder, program, model, compile_.inputs)}


prepare_process()
for name in sys.argv[2:] or CASES:
    folder = Path(sys.argv[1]) / name
    outcome = capture(name, folder)
    (folder / "real.json").write_text(json.dumps(outcome))
    print(name, outcome, flush=True)
