"""Time `dimscope run` on the pretrained models, beside the ExecuTorch wheel and eager PyTorch, on the same cores.

    .dev/executorch-1.6.0/bin/python tests/benchmarks/run_speed.py [--models DIR] [--only NAME ...] [--no-wheel]

Models that DIR lacks are downloaded and recorded first (900 MB). dimscope's time is that of the whole command, with
all checks on; the others' is one inference on a loaded model. Each is the median of several, except the wheel's.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from executorch.runtime import Runtime
from measuring import CORPUS, ROOT, command_cost, median_seconds, print_header, print_row, seconds

ALLOWED_EXTRA_SECONDS = 0.1
ALLOWED_EXTRA_MEGABYTES = 500

sys.path.insert(0, str(CORPUS))
from cases_large import CASES  # noqa: E402
from record_models import VERSION  # noqa: E402


def recording(models: Path, name: str) -> Path:
    case = models / f"{name}.et{VERSION}"
    if not (case / "expected.json").exists():
        recorder = [sys.executable, CORPUS / "record_models.py", "--out", models, CORPUS / "cases_large.py"]
        subprocess.run([*recorder, "--only", name], check=True, stdout=sys.stderr)
    return case


def time_eager(name: str, x: torch.Tensor) -> float:
    model = CASES[name]()[0]
    with torch.no_grad():
        return median_seconds(lambda: model(x))


def time_wheel(case: Path, x: torch.Tensor) -> float:
    method = Runtime.get().load_program(case / "model.pte").load_method("forward")
    return seconds(lambda: method.execute([x]))


def measure_dimscope(binary: Path, case: Path, x: torch.Tensor, verdict: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/in.npz", input0=x.numpy())
        command = [str(binary), "run", str(case / "model.pte"), "--inputs", f"{folder}/in.npz", "--json"]
        reply = json.loads(subprocess.run(command, capture_output=True).stdout)
        if reply["verdict"] != verdict:
            raise SystemExit(f"{case.name}: dimscope says {reply['verdict']}, and the real runtime {verdict}")
        return command_cost(command)


def row(name: str, args: argparse.Namespace) -> list[str]:
    case = recording(args.models, name)
    verdict = json.loads((case / "expected.json").read_text())["verdict"]
    x = torch.from_numpy(np.load(case / "io.npz")["input0"])
    ours, memory = measure_dimscope(args.dimscope, case, x, verdict)
    eager = time_eager(name, x)
    wheel, speedup = ("refuses" if verdict != "ok" else "not run"), "-"
    if verdict == "ok" and not args.no_wheel:
        theirs = time_wheel(case, x)
        wheel, speedup = f"{theirs:.3f} s", f"{theirs / ours:.1f}"
    time_limit = 2 * eager + ALLOWED_EXTRA_SECONDS
    memory_limit = (case / "model.pte").stat().st_size / 1e6 + ALLOWED_EXTRA_MEGABYTES
    holds = "yes" if ours <= time_limit and memory < memory_limit else "**no**"
    times = [f"{figure:.3f} s" for figure in (ours, time_limit, eager)]
    return [name, *times, wheel, speedup, f"{memory:.0f} MB", f"{memory_limit:.0f} MB", holds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dimscope", type=Path, default=ROOT / "build/dimscope")
    parser.add_argument("--models", type=Path, default=ROOT / "build/large-models")
    parser.add_argument("--only", nargs="*", choices=list(CASES), default=list(CASES))
    parser.add_argument("--no-wheel", action="store_true", help="skip the wheel, which takes a minute")
    args = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    torch.set_num_threads(cores)

    columns = ["Model", "dimscope run", "Limit", "Eager", "Wheel", "Times as fast", "Peak memory", "Limit", "Holds"]
    print(f"On {cores} cores, with ExecuTorch {VERSION} and PyTorch {torch.__version__}.\n")
    print_header(*columns)
    for name in args.only:
        print_row(*row(name, args))


if __name__ == "__main__":
    main()
