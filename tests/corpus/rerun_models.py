"""Run recorded programs on the installed ExecuTorch, which need not be the one that compiled them.

    python rerun_models.py --out DIR [--calls N] CASE_FOLDER...

With --calls 2 the recording is of the second call, whose arenas hold what the first left there.
"""

import argparse
import json
import shutil
from pathlib import Path

import executorch.kernels.quantized  # noqa: F401
import numpy as np
import torch
from record_models import VERSION, outcome_of, run_isolated


def rerun(case: Path, out: Path, calls: int) -> None:
    folder = out / f"{case.name.partition('.et')[0]}.et{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(case / "model.pte", folder)
    expected = json.loads((case / "expected.json").read_text())
    arrays = {key: value for key, value in np.load(case / "io.npz").items() if not key.startswith("runtime")}
    inputs = []
    for i, order in enumerate(expected["input_dim_orders"]):
        values = torch.from_numpy(arrays[f"input{i}"])
        inputs.append(torch.empty_permuted(values.shape, order, dtype=values.dtype).copy_(values))
    eager = [torch.from_numpy(value) for key, value in arrays.items() if key.startswith("eager")]
    outcome, results = outcome_of(*run_isolated(folder, inputs, calls), eager, expected.get("tolerance"))
    expected |= outcome | {"executorch": VERSION, "calls": calls}
    np.savez(folder / "io.npz", **arrays, **results)
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    print(folder.name, expected["verdict"], expected["error_code"], expected["instruction"], flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--calls", type=int, default=1)
    args = parser.parse_args()
    torch.set_num_threads(1)
    for case in args.cases:
        rerun(case, args.out, args.calls)


if __name__ == "__main__":
    main()
