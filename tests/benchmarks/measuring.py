"""What the benchmarks share: clocks, peak memory, long programs and Markdown tables."""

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


def command_cost(command):
    """The median seconds and the peak megabytes of a dimscope command."""

    def run():
        if subprocess.run(command, stdout=subprocess.DEVNULL).returncode not in (0, 1):
            raise SystemExit(f"{command} failed")

    return median_seconds(run), int(subprocess.check_output([sys.executable, "-S", "-c", PEAK_MEMORY, *command])) / 1e6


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
