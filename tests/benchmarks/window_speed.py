"""Time stepping through passes and building frames, and measure what an idle window costs.

    .dev/executorch-1.6.0/bin/python tests/benchmarks/window_speed.py TRACE [--values TRACE] [--programs DIR]

TRACE is that of SmolLM2-135M, which `capture_cost.py --keep DIR` leaves behind. A program of 50,000 instructions is
written to DIR if it is not there. Frames are 2560 x 1440, and are built but not painted.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))
from desktop import Window, virtual_display
from measuring import long_program
from support import BUILD

IDLE_SECONDS = 10


def idle_share(program):
    """The share of one core that the real window uses while nobody touches it."""
    with (
        virtual_display() as display,
        tempfile.TemporaryDirectory() as folder,
        Window(display, folder, program) as window,
    ):
        window.wait_for("| program")
        window.rest()
        before = window.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        return (window.cpu_seconds() - before) / IDLE_SECONDS


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--values", type=Path, nargs=1, default=[], help="a trace whose values to time, as ResNet-50's")
    parser.add_argument("--programs", type=Path, default=BUILD / "large")
    options = parser.parse_args()
    program = long_program(options.programs, 50_000).resolve()

    print("| What | Median | Worst | Target |")
    print("|---|---|---|---|", flush=True)
    subprocess.run([BUILD / "benchmark_window_frames", options.trace, program, *options.values], check=True)
    print(f"| An idle window, over {IDLE_SECONDS} s | {idle_share(program):.2%} of a core | | under 1% |")


if __name__ == "__main__":
    main()
