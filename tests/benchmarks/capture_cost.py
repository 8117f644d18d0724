"""What capture adds to a compile of SmolLM2-135M, and what `check` costs on its trace.

    .dev/executorch-1.6.0/bin/python tests/benchmarks/capture_cost.py [--case NAME] [--rounds N] [--keep DIR]

Each compile runs in a process of its own, and is timed from torch.export until the .pte and the trace are written.
"""

import argparse
import contextlib
import filecmp
import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("DIMSCOPE_BUILD", ROOT / "build")) / "dimscope"
sys.path[:0] = [str(ROOT / "app/python"), str(ROOT / "tests/corpus")]


def compile_once(case, mode, folder):
    """Prints the seconds that it took."""
    import dimscope
    import torch
    from record_traces import compile_case

    torch.manual_seed(1)
    built = runpy.run_path(str(ROOT / "tests/corpus/cases_large.py"))["CASES"][case]()
    started = time.perf_counter()
    with dimscope.capture(folder / "model.trace.json") if mode == "captured" else contextlib.nullcontext():
        with (folder / f"{mode}.pte").open("wb") as file:
            compile_case(lambda: built).write_to_file(file)
    print(time.perf_counter() - started)


def measure(*command):
    """A process's output, its seconds and its peak megabytes."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed:\n{output}")
    return output, time.perf_counter() - started, usage.ru_maxrss / 1024


def report(case, rounds, folder):
    seconds, memory = {"plain": [], "captured": []}, {}
    for _ in range(rounds):
        for mode, times in seconds.items():
            output, _, memory[mode] = measure(
                sys.executable, __file__, "--case", case, "--keep", folder, "--mode", mode
            )
            times.append(float(output.split()[-1]))
    plain, captured = min(seconds["plain"]), min(seconds["captured"])
    trace = folder / "model.trace.json"
    _, check_seconds, check_memory = measure(COMMAND, "check", trace)
    is_same = filecmp.cmp(folder / "plain.pte", folder / "captured.pte", shallow=False)

    print(f"| {case} | Measured | Target |\n|---|---|---|")
    print(f"| Compile | {plain:.1f} s, {memory['plain']:.0f} MB | |")
    print(f"| Compile under capture | {captured:.1f} s, {memory['captured']:.0f} MB | |")
    print(f"| Time that capture adds | {100 * (captured / plain - 1):.1f}% | under 10% |")
    print(f"| The two .pte files | {'the same' if is_same else 'DIFFER'} | the same |")
    print(f"| The trace's JSON | {trace.stat().st_size / 1e6:.1f} MB | under 50 MB |")
    print(f"| `check` on the trace | {check_seconds:.2f} s, {check_memory:.0f} MB | under 2 s and 1 GB |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", default="smollm2_135m", help="one of cases_large.py")
    parser.add_argument("--rounds", type=int, default=1, help="compile this often each way, and take the quickest")
    parser.add_argument("--keep", type=Path, help="leave the programs and the trace in this folder")
    parser.add_argument("--mode", choices=("plain", "captured"), help=argparse.SUPPRESS)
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
