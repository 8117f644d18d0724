"""Capture the compile of each corpus model, with the weights and inputs that record_models.py gave it.

    python record_traces.py --out DIR cases_layout.py [cases_features.py ...] [--only NAME ...]

Writes DIR/NAME.etVERSION/model.trace.json, and the program that the compile gave as model.pte beside it.
"""

import argparse
import os
import runpy
from pathlib import Path

import dimscope
import torch
from record_models import VERSION, lower


def compile_case(build, seed: int = 1):
    torch.manual_seed(seed)
    module, example, options = build()
    exported = torch.export.export(module, example, dynamic_shapes=options.get("dynamic_shapes"))
    return lower({"forward": exported, **options.get("methods", {})}, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case_files", nargs="+")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    torch.set_num_threads(1)
    for case_file in args.case_files:
        for name, build in runpy.run_path(os.path.abspath(case_file))["CASES"].items():
            if args.only and name not in args.only:
                continue
            folder = args.out / f"{name}.et{VERSION}"
            try:
                with dimscope.capture(folder / "model.trace.json") as trace:
                    (folder / "model.pte").write_bytes(compile_case(build, args.seed).buffer)
                print(folder.name, trace.steps, "steps", flush=True)
            except Exception as error:
                print(folder.name, "does not compile:", type(error).__name__, repr(str(error)[:200]), flush=True)


if __name__ == "__main__":
    main()
