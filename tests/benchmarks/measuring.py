"""What the benchmarks share: clocks, peak memory, long programs and Markdown tables."""

import functools
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT / "tests/corpus"
REPEATS = 7
# A child's peak memory starts at its parent's, so the command is measured from a small interpreter.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work):
    work()
    return statistics.median(seconds(work) for _ in range(REPEATS))


def command_costs(*commands):
    """The median seconds and the peak megabytes of each command. They take turns, so that a slow spell slows all."""

    def run(command):
        if subprocess.run(command, stdout=subprocess.DEVNULL).returncode not in (0, 1, 3):
            raise SystemExit(f"{command} failed")

    peaks = [int(subprocess.check_output([sys.executable, "-S", "-c", PEAK_MEMORY, *command])) for command in commands]
    rounds = [[seconds(functools.partial(run, command)) for command in commands] for _ in range(REPEATS)]
    return [(statistics.median(times), peak / 1e6) for times, peak in zip(zip(*rounds), peaks)]


def command_cost(command):
    return command_costs(command)[0]


def long_program(folder, instructions):
    path = folder / f"long{instructions}.pte"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        maker = [sys.executable, CORPUS / "make_long_program.py", str(instructions), path]
        subprocess.run(maker, check=True, stdout=sys.stderr)
    return path


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*columns):
    print_row(*columns)
    print("|---" * len(columns) + "|")
