"""Holds `dimscope accuracy` against the real runtime, and against quantizing again in PyTorch.

    python tests/corpus/check_accuracy.py DIMSCOPE FOLDER CASE...

The cases are those of cases_quantized.py. Prints a table, and exits with 1 if a figure is more than 1 dB off.
"""

import json
import subprocess
import sys
from pathlib import Path

import dimscope
import numpy as np
import torch
from cases_quantized import PRETRAINED, SMALL
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime

LAYERS_CHECKED = 5


def compiled(case, model):
    program = torch.export.export(model, (case.data[0],))
    return to_edge_transform_and_lower(program, partitioner=[case.partitioner()]).to_executorch().buffer


def sqnr(case, run):
    exact = torch.stack([case.model(batch) for batch in case.data]).double()
    actual = torch.stack([run(batch).clone() for batch in case.data]).double()
    return min(float(10 * torch.log10(exact.square().sum() / (actual - exact).square().sum())), 140)


def sqnr_on_runtime(case, model, pte=None):
    if not case.runs_here:
        return sqnr(case, model)
    pte = pte or compiled(case, model)
    method = Runtime.get().load_program(pte).load_method("forward")
    return sqnr(case, lambda batch: method.execute([batch])[0])


def record(case, folder):
    """Leaves the trace and a folder of inputs. Returns the quantized model and its program."""
    (folder / "inputs").mkdir(parents=True, exist_ok=True)
    for index, batch in enumerate(case.data):
        np.save(folder / f"inputs/{index:03}.npy", batch.numpy())
    with dimscope.capture(folder / "model.trace.json"):
        model = case.quantized()
        return model, compiled(case, model)


def figures(case, command, folder):
    """Each is what it is of, ours and the real one."""
    model, pte = record(case, folder)
    options = ["--inputs", folder / "inputs", "--min-sqnr", str(case.goal), "--json"]
    reply = json.loads(subprocess.run([command, "accuracy", folder / "model.trace.json", *options], stdout=subprocess.PIPE).stdout)
    yield "the output", reply["outputs"][0]["sqnr_db"], sqnr_on_runtime(case, model, pte)
    as_it_is = sqnr(case, model)
    for layer in reply["layers"][:LAYERS_CHECKED]:
        yield f"gain of {layer['module']}", layer["gain_db"], sqnr(case, case.quantized(layer["module"])) - as_it_is
    if reply["keep_in_float"]:
        mended = case.quantized(python=reply["python"])
        yield f"{len(reply['keep_in_float'])} in float", reply["promised_sqnr_db"], sqnr_on_runtime(case, mended)


def main(command, folder, *names):
    torch.set_grad_enabled(False)
    worst = 0
    for name in names:
        torch.manual_seed(0)
        for what, ours, real in figures((SMALL | PRETRAINED)[name](), command, Path(folder) / name):
            print(f"| {name} | {what} | {ours:.1f} dB | {real:.1f} dB |", flush=True)
            worst = max(worst, abs(ours - real))
    return int(worst > 1)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
