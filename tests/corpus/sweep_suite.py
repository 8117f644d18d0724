#!/usr/bin/env python3
"""Looks for false alarms: compiles the operator models of ExecuTorch's own backend suite, and diagnoses each trace.

    sweep_suite.py build/dimscope FOLDER FLOW [--count 160] [--only REGEX] [--own]

Traces that FOLDER holds already are not captured again. Prints each reply that does not fit what really happens to the
program, and each real fault. Exits 0 only if there is none of the first.
"""

import argparse
import collections
import contextlib
import functools
import importlib
import inspect
import itertools
import pkgutil
import re
import sys
import types
import unittest
from pathlib import Path

import cases_backends
import numpy
import torch
from backend_flows import FLOWS, as_flow_takes, diagnose, in_child, portable, record, sqnr, truth_of, warm_up


class Collector:
    """Stands in for the suite's runner."""

    _flow = types.SimpleNamespace(name="", backend="", quantize=False)

    def __init__(self):
        self.cases = []

    def lower_and_run_model(self, model, inputs, *args, **options):
        self.cases.append((model.eval(), tuple(inputs)))


def suite_cases():
    """By name. Each operator's first case comes first, then each one's second, and so on."""
    from executorch.backends.test.suite import operators

    by_operator = []
    for found in pkgutil.iter_modules(operators.__path__):
        cases = []
        for name, test in vars(importlib.import_module(f"{operators.__name__}.{found.name}")).items():
            if name.startswith("test_") and inspect.isfunction(test):
                takes = list(inspect.signature(test).parameters)[1:]
                torch.manual_seed(0)
                collector = Collector()
                if takes in ([], ["dtype"]):
                    with contextlib.suppress(unittest.SkipTest):
                        test(collector, *[torch.float32 for _ in takes])
                cases.append([(f"{name[5:]}.{i}", case) for i, case in enumerate(collector.cases)])
        by_operator.append(list(filter(None, itertools.chain(*itertools.zip_longest(*cases)))))
    return dict(filter(None, itertools.chain(*itertools.zip_longest(*by_operator))))


def own_cases():
    torch.manual_seed(0)
    return {name: (model.eval(), inputs) for name, build in cases_backends.CASES.items() for model, inputs in [build()]}


def departs_from_device(binary, trace):
    """How far our outputs are from the real ones, unless they agree. Integers must match exactly."""
    ours = trace.with_suffix(".npz")
    ours.unlink(missing_ok=True)
    diagnose(binary, trace, "--outputs", ours)
    if not trace.with_suffix(".outputs").exists():
        return None
    outputs = [torch.from_numpy(array) for array in numpy.load(ours).values()]
    figure = sqnr(outputs, torch.load(trace.with_suffix(".outputs")))
    return f"{figure:.0f} dB from the real outputs" if figure < 90 else None


def really_lacks_kernel(finding):
    from executorch.extension.pybindings.portable_lib import _get_operator_names

    return finding["kind"] == "missing-kernel" and finding["operator"] not in _get_operator_names()


def portable_kernels_refuse(case, note):
    """Whether the real runtime refuses the model without the backend too, as it does many that are channels-last."""

    def run():
        try:
            portable(*case).run(*case[1])
        except RuntimeError as error:
            note.write_text(str(error))

    in_child(run)
    return note.exists() and "0x12" in note.read_text()


def judge(binary, trace, flow, case):
    """The kind of outcome, and what there is to say of it."""
    truth, reply = truth_of(trace), diagnose(binary, trace)
    if truth["outcome"] == "compile fails":
        return "compile fails", None
    alarms = [
        finding
        for finding in reply["findings"]
        if finding["severity"] == "error" or (finding["severity"] == "warning" and finding["kind"] in ("value-changed", "stale-val"))
    ]
    if alarms and all(map(really_lacks_kernel, alarms)):
        return "no kernel", None
    if alarms and all(one["kind"] == "kernel-refuses" and one["operator"].startswith("aten::") for one in alarms):
        if portable_kernels_refuse(case, trace.with_suffix(".refusal")):
            return "refused for its layout", None
    said = "; ".join(f"{one['severity']} {one['pass']}: {one['message'][:160]}" for one in alarms[:2])
    is_quantized = "int" in flow or flow == "cortex_m"
    is_faulty = truth["outcome"] == "run fails" or truth["sqnr"] < (45 if is_quantized else 80)
    real = truth.get("error") or f"{truth.get('sqnr', 0):.0f} dB"
    if alarms:
        return "real fault" if is_faulty else "FALSE ALARM", f"({real[:100]}) {said}"
    if flow.startswith("tosa") and reply["verdict"] == "ok" and (distance := departs_from_device(binary, trace)):
        return "INEXACT", distance
    if truth["outcome"] == "runs" and truth["sqnr"] < (20 if is_quantized else 60):
        return "MISSED" if reply["verdict"] == "ok" else "unchecked fault", real
    gaps = [one["reason"][:200] for one in reply.get("coverage", {}).get("unchecked", []) if one["name"] != "VulkanBackend"]
    gaps += reply.get("coverage", {}).get("unchecked_passes", [])[:3]
    if reply["verdict"] not in ("ok", "unknown"):
        return "BAD REPLY", reply["verdict"]
    return ("partly unchecked", "; ".join(gaps)) if gaps else ("clean", None)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("flow", choices=FLOWS)
    parser.add_argument("--count", type=int, default=160, help="how many must compile")
    parser.add_argument("--only", default="")
    parser.add_argument("--own", action="store_true", help="take the models of cases_backends.py")
    args = parser.parse_args()
    torch.set_num_threads(1)
    (args.folder / args.flow).mkdir(parents=True, exist_ok=True)
    outcomes, is_warm = collections.Counter(), False
    for name, (model, inputs) in (own_cases() if args.own else suite_cases()).items():
        if outcomes.total() - outcomes["compile fails"] == args.count:
            break
        if not re.search(args.only, name):
            continue
        case = model, as_flow_takes(args.flow, model, inputs)
        trace = args.folder / args.flow / f"{name}.json"
        if not trace.exists():
            if not is_warm:
                is_warm = True
                warm_up(args.flow)
            in_child(functools.partial(record, args.flow, *case, trace))
        outcome, remark = judge(args.binary, trace, args.flow, case)
        outcomes[outcome] += 1
        if remark:
            print(f"{outcome}: {name}: {remark}", flush=True)
    print(args.flow, dict(outcomes))
    return int(any(outcome.isupper() for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
