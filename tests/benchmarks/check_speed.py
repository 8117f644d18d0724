"""Time `dimscope check` on long programs, beside the time that the ExecuTorch wheel takes only to load them.

    .dev/executorch-1.6.0/bin/python tests/benchmarks/check_speed.py [--programs DIR]

Programs that DIR lacks are written first. dimscope's time is that of the whole command; each time is a median.
"""

import argparse
import sys
from pathlib import Path

from executorch.runtime import Runtime
from measuring import ROOT, command_costs, long_program, median_seconds, print_header, print_row

# Instructions, and the most seconds and megabytes allowed.
TARGETS = ((5_000, 0.1, 100), (50_000, 0.3, None))
ALLOWED_RATIO = 12


def load_seconds(program: Path) -> float:
    return median_seconds(lambda: Runtime.get().load_program(program).load_method("forward"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--programs", type=Path, default=ROOT / "build/large")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/dimscope")
    options = parser.parse_args()

    print_header("Instructions", "`dimscope check`", "Peak memory", "The wheel's load", "Target", "Met")
    programs = [long_program(options.programs, count) for count, _, _ in TARGETS]
    costs = command_costs(*([options.binary, "check", program] for program in programs))
    all_met = True
    for (count, most_seconds, most_megabytes), program, (seconds, megabytes) in zip(TARGETS, programs, costs):
        wheel = load_seconds(program)
        met = seconds < most_seconds and (most_megabytes is None or megabytes < most_megabytes)
        all_met &= met
        target = f"{most_seconds * 1e3:.0f} ms" + (f", {most_megabytes} MB" if most_megabytes else "")
        cells = (f"{count:,}", f"{seconds * 1e3:.0f} ms", f"{megabytes:.0f} MB", f"{wheel * 1e3:.0f} ms", target)
        print_row(*cells, "yes" if met else "NO")
    (short_seconds, _), (long_seconds, _) = costs
    ratio = long_seconds / short_seconds
    print(f"\nTen times the instructions take {ratio:.1f} times as long; the target is {ALLOWED_RATIO}.")
    return 0 if all_met and ratio <= ALLOWED_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
