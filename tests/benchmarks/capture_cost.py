"""What capture adds to a compile of SmolLM2-135M, or of MobileNetV2 for Ethos-U, and what its trace costs to check.

    .dev/executorch-1.6.0/bin/python tests/benchmarks/capture_cost.py [--case NAME] [--rounds N] [--keep DIR]

Each compile runs in a process of its own, and is timed from torch.export until the .pte and the trace are written.
The two kinds take turns, and the medians are compared. On a machine whose speed drifts, the steadier figure is the
second: both compiles share one core at the same time, and their processor times are compared.
"""

import argparse
import contextlib
import filecmp
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("DIMSCOPE_BUILD", ROOT / "build")) / "dimscope"
ETHOS_U = "mobilenet_v2_ethos_u"
FILES_OF = {"plain": ["plain.pte"], "captured": ["captured.pte", "model.trace.data"]}
sys.path[:0] = [str(ROOT / "app/python"), str(ROOT / "tests/corpus")]


def of_large_case(name):
    from record_traces import compile_case

    built = runpy.run_path(str(ROOT / "tests/corpus/cases_large.py"))["CASES"][name]()
    return lambda: compile_case(lambda: built)


def of_mobilenet_for_ethos_u():
    import torch
    import transformers
    from backend_flows import quantized
    from cases_large import FirstOutput
    from executorch.backends.arm import ethosu, quantizer
    from executorch.exir import to_edge_transform_and_lower

    model = FirstOutput(transformers.MobileNetV2Model(transformers.MobileNetV2Config(tf_padding=False)))
    model(torch.randn(2, 3, 224, 224))  # Gives the norms statistics that fit the random weights.
    model, inputs = model.eval(), (torch.randn(1, 3, 224, 224),)
    spec = ethosu.EthosUCompileSpec("ethos-u85-256")

    def compile_it():
        config = quantizer.get_symmetric_quantization_config()
        program = torch.export.export(
            quantized(model, inputs, quantizer.EthosUQuantizer(spec).set_global(config)), inputs
        )
        return to_edge_transform_and_lower(program, partitioner=[ethosu.EthosUPartitioner(spec)]).to_executorch()

    return compile_it


def compile_once(case, mode, folder):
    """Prints the seconds that it took, by the clock and of the processor."""
    import dimscope
    import torch

    torch.manual_seed(1)
    compile_it = of_mobilenet_for_ethos_u() if case == ETHOS_U else of_large_case(case)
    for path in FILES_OF[mode]:
        (folder / path).unlink(missing_ok=True)  # Or this round would also pay for overwriting the last one's.
    started, used = time.perf_counter(), time.process_time()
    with dimscope.capture(folder / "model.trace.json") if mode == "captured" else contextlib.nullcontext():
        with (folder / f"{mode}.pte").open("wb") as file:
            compile_it().write_to_file(file)
    print(time.perf_counter() - started, time.process_time() - used)


def measure(*command):
    """A process's output, its seconds and its peak megabytes."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 3):  # What Vela makes of a graph is unchecked.
        raise SystemExit(f"{command} failed:\n{output}")
    return output, time.perf_counter() - started, usage.ru_maxrss / 1024


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float


def compile_cost(case, mode, folder, *launcher):
    output, _, megabytes = measure(
        *launcher, sys.executable, __file__, "--case", case, "--keep", folder, "--mode", mode
    )
    return Cost(*map(float, output.split()[-2:]), megabytes)


def on_one_core(case, folder):
    """The processor seconds of the plain and of the captured compile."""
    launcher = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(len(FILES_OF)) as pool:
        return list(pool.map(lambda mode: compile_cost(case, mode, folder, *launcher).processor_seconds, FILES_OF))


def print_added(what, plain, captured, target):
    print(
        f"| {what} | {plain:.1f} s and {captured:.1f} s: {100 * (captured / plain - 1):.1f}% more | under {target}% |"
    )


def report(case, rounds, folder):
    turns = [[compile_cost(case, mode, folder) for mode in FILES_OF] for _ in range(rounds)]
    medians = [statistics.median(cost.seconds for cost in costs) for costs in zip(*turns)]
    processor_seconds = on_one_core(case, folder)
    trace = folder / "model.trace.json"
    _, check_seconds, check_memory = measure(COMMAND, "check", trace)
    _, run_seconds, run_memory = measure(COMMAND, "run", trace)
    is_same = filecmp.cmp(folder / "plain.pte", folder / "captured.pte", shallow=False)

    print(f"| {case} | Measured | Target |\n|---|---|---|")
    target = 20 if case == ETHOS_U else 10
    print_added("The compile, plain and under capture", *medians, target)
    print_added("Its processor time, on one shared core", *processor_seconds, target)
    print("| Its peak memory |", " and ".join(f"{cost.megabytes:.0f} MB" for cost in turns[-1]), "| |")
    print(f"| The two .pte files | {'the same' if is_same else 'DIFFER'} | the same |")
    print(f"| The trace's JSON | {trace.stat().st_size / 1e6:.1f} MB | under 50 MB |")
    print(f"| `check` on the trace | {check_seconds:.2f} s, {check_memory:.0f} MB | under 2 s and 1 GB |")
    print(f"| `run` on the trace | {run_seconds:.2f} s, {run_memory:.0f} MB | under {medians[0] / 10:.1f} s |")
    print("\nEach round:", ", ".join(f"{a.seconds:.1f} s and {b.seconds:.1f} s" for a, b in turns))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", default="smollm2_135m", help=f"one of cases_large.py, or {ETHOS_U}")
    parser.add_argument("--rounds", type=int, default=5, help="compile this often each way")
    parser.add_argument("--keep", type=Path, help="leave the programs and the trace in this folder")
    parser.add_argument("--mode", choices=FILES_OF, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.mode:
        compile_once(args.case, args.mode, args.keep)
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        report(args.case, args.rounds, folder)


if __name__ == "__main__":
    main()
