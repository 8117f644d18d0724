#!/usr/bin/env python3
"""Score `dimscope run` on captured compiles of the recorded models: the real verdict, and a cause for each error.

    score_traces.py build/dimscope TRACES MODELS

TRACES is a folder that record_traces.py wrote. Prints each miss, then the score. Exits 0 only if none is missed.
"""

import json
import sys
from pathlib import Path

from score import call


def judge(binary: Path, trace: Path, case: Path) -> None:
    verdict = json.loads((case / "expected.json").read_text())["verdict"]
    reply = call(binary, "run", trace, "--inputs", case / "io.npz")
    if reply["verdict"] not in (verdict, {"abort": "error"}.get(verdict)):
        raise ValueError(f"verdict {reply['verdict']}, really {verdict}")
    for finding in reply["findings"]:
        if finding["severity"] == "error" and not (finding["cause"] and finding["next"]):
            raise ValueError(f"{finding['kind']} has no cause or no next step")


def main() -> int:
    binary, traces, models = map(Path, sys.argv[1:])
    names = [
        path.parent.name for path in sorted(traces.glob("*/model.trace.json")) if (models / path.parent.name).exists()
    ]
    missed = 0
    for name in names:
        try:
            judge(binary.resolve(), traces / name / "model.trace.json", models / name)
        except ValueError as miss:
            print(f"{name}: {miss}")
            missed += 1
    print(f"{len(names) - missed} of {len(names)} traces get the real verdict and a cause")
    return 0 if names and not missed else 1


if __name__ == "__main__":
    sys.exit(main())
