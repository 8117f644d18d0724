"""Time a replay of the corpus's transformers, beside the real to_edge and to_executorch on the same .pt2.

    .dev/executorch-1.6.0/bin/python tests/benchmarks/replay_speed.py

"Passes" is the time that a replayed trace records for its passes and its emitter: the same work as the real calls.
"Command" is the whole of `dimscope replay`, which also starts a process, reads the .pt2 and checks the result.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from executorch.exir import to_edge
from measuring import ROOT, median_seconds

MODELS = ("bert", "llama", "vit")
TARGET_RATIO = 100


def pass_seconds(command: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace.json"
        subprocess.run([*command, "--trace", str(trace)], check=True, stdout=subprocess.DEVNULL)
        steps = json.loads(trace.read_text())["steps"]
    return sum(step.get("seconds", 0) for step in steps if step.get("parent") is None)


def measure(binary: Path, model: str) -> tuple[float, float, float]:
    """Seconds for the real compiler, our passes and our command."""
    source = ROOT / f"tests/fixtures/models/{model}.et1.6.0/model.pt2"
    exported, command = torch.export.load(source), [str(binary), "replay", str(source)]
    return (
        median_seconds(lambda: to_edge(exported).to_executorch()),
        statistics.median(pass_seconds(command) for _ in range(9)),
        median_seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "build/dimscope")
    parser.add_argument("--models", nargs="+", default=MODELS)
    args = parser.parse_args()
    print("| Model | ExecuTorch | Passes | Times as fast | Command | Times as fast |\n|---|---|---|---|---|---|")
    ratios = []
    for model in args.models:
        real, passes, command = measure(args.binary, model)
        ratios.append(real / passes)
        print(
            f"| {model} | {real:.2f} s | {passes * 1e3:.1f} ms | {real / passes:.0f} "
            f"| {command * 1e3:.1f} ms | {real / command:.0f} |"
        )
    return 0 if min(ratios) >= TARGET_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
