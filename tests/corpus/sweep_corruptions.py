#!/usr/bin/env python3
"""Corrupts the result of each pass that changes a small model, one at a time, and sees whom dimscope blames.

    sweep_corruptions.py build/dimscope FOLDER FLOW [--every N]

A corruption counts if the compile goes through, and the program then really fails or gives other values. Traces that
FOLDER holds already are not captured again. Exits 0 only if 95% are blamed on their pass, and none on another.
"""

import argparse
import collections
import functools
import gc
import random
import sys
from pathlib import Path

import torch
from backend_flows import FLOWS, as_flow_takes, diagnose, in_child, record, sqnr, truth_of
from executorch.exir import pass_base
from torch.fx import GraphModule, Node
from torch.fx.passes.infra.pass_base import PassBase


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first = torch.nn.Conv2d(4, 8, 3, padding=1)
        self.norm = torch.nn.BatchNorm2d(8)
        self.norm.running_mean.normal_()
        self.norm.running_var.uniform_(0.2, 3.0)
        self.second = torch.nn.Conv2d(8, 8, 3, padding=1)
        self.head = torch.nn.Linear(8, 16)

    def forward(self, x):
        y = torch.relu(self.norm(self.first(x)))
        y = torch.nn.functional.max_pool2d(self.second(y) + y, 2, 2)
        y = torch.nn.functional.hardtanh(y, 0.1, 1.5)
        y = y * torch.sigmoid(y)
        return self.head(y.mean((2, 3))), y


def alike(a, b):
    x, y = a.meta.get("val"), b.meta.get("val")
    return isinstance(x, torch.Tensor) and isinstance(y, torch.Tensor) and (x.shape, x.dtype, x.stride()) == (y.shape, y.dtype, y.stride())


def bypass(node):
    """Its users read its operand."""
    operand = node.args[0] if node.args else None
    is_idle = any(word in str(node.target) for word in ("copy", "clone", "quantize", "prepack"))
    if isinstance(operand, Node) and alike(node, operand) and not is_idle:
        return lambda: (node.replace_all_uses_with(operand), node.graph.erase_node(node))


def repeat_operand(node):
    operands = [arg for arg in node.args if isinstance(arg, Node)]
    if len(operands) == 2 and operands[0] is not operands[1] and alike(*operands):
        return lambda: node.replace_input_with(operands[1], operands[0])


def scale_number(node):
    for position, arg in enumerate(node.args):
        if isinstance(arg, float) and 1e-4 < abs(arg) < 1e4:
            return functools.partial(node.update_arg, position, arg * 0.6)
        if isinstance(arg, list) and arg and isinstance(arg[0], float):
            return functools.partial(node.update_arg, position, [number * 0.6 for number in arg])


def scale_folded(node):
    folded = node.meta.get("output_qparams")
    if folded and 0 in folded and "aten.convolution" in str(node.target):
        return lambda: node.meta.update(output_qparams={0: folded[0]._replace(scale=folded[0].scale * 1.6)})


CORRUPTIONS = (bypass, repeat_operand, scale_number, scale_folded)


def edits_of(module, corruption):
    return [edit for node in module.graph.nodes if node.op == "call_function" and (edit := corruption(node))]


def subclasses(base):
    return [base, *(inner for cls in base.__subclasses__() for inner in subclasses(cls))]


def graph_in(value):
    for path in ((), ("graph_module",), ("exported_program", "graph_module")):
        found = functools.reduce(lambda owner, name: getattr(owner, name, None), path, value)
        if isinstance(found, GraphModule):
            return found


def fingerprint(module):
    return [(node.target, str(node.args), len(node.meta)) for node in module.graph.nodes]


class Passes:
    """Sees the outermost `call` of each pass, beneath capture's own hooks."""

    def __init__(self):
        self.runs = collections.Counter()
        self.victims = []  # A class's name, which of its runs, and a corruption that fits the result.
        self.victim = None
        self._open = []
        for cls in {*subclasses(PassBase), *subclasses(getattr(pass_base, "ExportedProgramPassBase", PassBase))}:
            if "call" in vars(cls):
                cls.call = self._watching(cls.call)

    def _watching(self, call):
        @functools.wraps(call)
        def watched(owner, given, *args, **kwargs):
            name = type(owner).__name__
            if owner in self._open or name.startswith("_") or graph_in(given) is None:
                return call(owner, given, *args, **kwargs)
            self.runs[name] += 1
            run, before = (name, self.runs[name]), fingerprint(graph_in(given))
            self._open.append(owner)
            try:
                result = call(owner, given, *args, **kwargs)
            finally:
                self._open.pop()
            module = graph_in(result) or graph_in(given)
            if self.victim is None and len(module.graph.nodes) > 12 and fingerprint(module) != before:
                self.victims += [(*run, corruption) for corruption in CORRUPTIONS if edits_of(module, corruption)]
            if self.victim and self.victim[:2] == run:
                self._corrupt(module, self.victim[2])
                return type(result)(result[0], True) if result else result
            return result

        return watched

    def _corrupt(self, module, corruption):
        random.Random(self.victim[0]).choice(edits_of(module, corruption))()
        module.recompile()


def judge(binary, trace, name, clean_outputs):
    truth = truth_of(trace)
    if truth["outcome"] == "compile fails":
        return "does not count", None
    figure = sqnr(torch.load(trace.with_suffix(".outputs")), clean_outputs) if truth["outcome"] == "runs" else -200
    errors = [finding for finding in diagnose(binary, trace)["findings"] if finding["severity"] == "error"]
    blamed = {finding["pass"] for finding in errors if not finding["suspects"]} - {None}
    remark = f"({figure:.0f} dB) {[(finding['pass'], finding['suspects'], finding['message'][:100]) for finding in errors]}"
    if blamed - {name}:
        return "blamed on another", remark
    if figure > 100:
        return "does not count", None
    return ("blamed", None) if blamed else ("missed", remark)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("flow", choices=FLOWS)
    parser.add_argument("--every", type=int, default=1, help="take only each Nth corruption")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = Net().eval()
    inputs = as_flow_takes(args.flow, model, (torch.randn(1, 4, 8, 10),))
    with torch.no_grad():
        clean_outputs = FLOWS[args.flow](model, inputs).run(*inputs)
    passes = Passes()
    FLOWS[args.flow](model, inputs)
    passes.runs.clear()
    (args.folder / args.flow).mkdir(parents=True, exist_ok=True)
    outcomes = collections.Counter()
    gc.freeze()
    for victim in passes.victims[:: args.every]:
        name, run, corruption = passes.victim = victim
        trace = args.folder / args.flow / f"{name}.{run}.{corruption.__name__}.json"
        if not trace.exists():
            in_child(functools.partial(record, args.flow, model, inputs, trace))
        outcome, remark = judge(args.binary, trace, name, clean_outputs)
        outcomes[outcome] += 1
        if remark:
            print(f"{outcome}: {trace.stem}: {remark}", flush=True)
    print(args.flow, dict(outcomes))
    return int(outcomes["blamed on another"] > 0 or outcomes["blamed"] < max(19 * outcomes["missed"], 1))


if __name__ == "__main__":
    sys.exit(main())
