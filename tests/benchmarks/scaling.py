"""How time and memory grow when a trace, a program or a diff is ten times as large.

    .dev/executorch-1.6.0/bin/python tests/benchmarks/scaling.py [--files DIR]

Files that DIR lacks are made first, which takes two minutes. The model is a chain of blocks, each with a clone that
ExecuTorch 1.1.0 breaks, so a tenfold model also has ten times the faults.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import torch
from executorch.exir import to_edge
from measuring import ROOT, command_costs, long_program, print_header, print_row
from torch.fx.passes.infra.pass_base import PassBase, PassResult

sys.path.insert(0, str(ROOT / "app/python"))
import dimscope  # noqa: E402

ALLOWED_GROWTH = 12
BLOCKS, PASSES, INSTRUCTIONS = 200, 100, 5_000
# Each name in braces is a file of `make_files`.
COMMANDS = {
    "`check`, program": "check {program}",
    "`run`, program": "run {program}",
    "`run --keep-going`, faulty program": "run {faulty_program} --executorch 1.1.0 --keep-going",
    "`replay`": "replay {exported}",
    "`check`, trace": "check {trace}",
    "`run`, trace": "run {trace}",
    "`run`, faulty trace": "run {faulty_trace}",
    "`check`, faulty trace, to HTML": "check {faulty_trace} -o {report}",
    "`run`, tenfold passes": "run {many_passes}",
    "`diff`, two traces": "diff {faulty_trace} {trace}",
    "`diff`, two programs": "diff {faulty_program} {healthy_program}",
    "`diff`, a .pt2 and its .pte": "diff {exported} {healthy_program}",
    "`diff`, first and last step": "diff {trace}",
}


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = torch.nn.Conv2d(4, 4, 1)

    def forward(self, x):
        y = self.conv(x).tanh()
        return y.clone() + y


class ToggleIdentity(PassBase):
    """Inserts a clone before the first tanh, or removes it again, so that every call changes the graph."""

    def call(self, graph_module):
        graph = graph_module.graph
        tanh, clone = (next(node for node in graph.nodes if name in node.name) for name in ("tanh", "clone"))
        if tanh.args[0] is clone:
            tanh.args = clone.args
            graph.erase_node(clone)
        else:
            with graph.inserting_before(tanh):
                tanh.args = (graph.call_function(clone.target, tanh.args),)
            tanh.args[0].meta = dict(tanh.meta)
        return PassResult(graph_module, True)


def exported(blocks):
    torch.manual_seed(1)
    example = torch.randn(1, 4, 4, 4).to(memory_format=torch.channels_last)
    return torch.export.export(torch.nn.Sequential(*(Block() for _ in range(blocks))).eval(), (example,))


def make_files(binary, folder, factor):
    names = {
        "exported": "chain.pt2",
        "trace": "healthy.json",
        "healthy_program": "healthy.pte",
        "faulty_trace": "faulty.json",
        "faulty_program": "faulty.pte",
        "many_passes": "passes.json",
        "report": "report.html",
    }
    files = {key: folder / f"x{factor}.{name}" for key, name in names.items()}
    files["program"] = long_program(folder, INSTRUCTIONS * factor)
    if not files["exported"].exists():
        torch.export.save(exported(BLOCKS * factor), files["exported"])
    if not files["many_passes"].exists():
        with dimscope.capture(files["many_passes"]):
            to_edge(exported(BLOCKS // 10)).transform([ToggleIdentity()] * PASSES * factor).to_executorch()
    for release, trace, program in (("1.6.0", "trace", "healthy_program"), ("1.1.0", "faulty_trace", "faulty_program")):
        replay = [binary, "replay", files["exported"], "--executorch", release]
        subprocess.run([*replay, "--trace", files[trace], "--emit", files[program]], stdout=subprocess.DEVNULL)
    return files


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=Path, default=ROOT / "build/large")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/dimscope")
    options = parser.parse_args()
    small, large = (make_files(options.binary, options.files, factor) for factor in (1, 10))

    print_header("Command", "Time", "Tenfold", "Growth", "Memory", "Tenfold", "Growth")
    worst = 0
    for title, template in COMMANDS.items():
        commands = ([options.binary, *(word.format(**files) for word in template.split())] for files in (small, large))
        (seconds, megabytes), (more_seconds, more_megabytes) = command_costs(*commands)
        time = (f"{seconds * 1e3:,.0f} ms", f"{more_seconds * 1e3:,.0f} ms", f"{more_seconds / seconds:.1f}")
        memory = (f"{megabytes:.0f} MB", f"{more_megabytes:.0f} MB", f"{more_megabytes / megabytes:.1f}")
        print_row(title, *time, *memory)
        worst = max(worst, more_seconds / seconds, more_megabytes / megabytes)
    print(f"\nThe worst growth is {worst:.1f}; the target is {ALLOWED_GROWTH}.")
    return 0 if worst <= ALLOWED_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
