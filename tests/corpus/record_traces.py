"""Capture the compile of each corpus model, with the weights and inputs that record_models.py gave it.

    python record_traces.py --out DIR cases_layout.py [cases_features.py ...] [--only NAME ...]

Writes DIR/NAME.etVERSION/model.trace.json, and the program that the compile gave as model.pte beside it.
"""

import dimscope
import torch
from record_models import chosen_cases, lower


def compile_case(build, seed: int = 1):
    torch.manual_seed(seed)
    module, example, options = build()
    exported = torch.export.export(module, example, dynamic_shapes=options.get("dynamic_shapes"))
    return lower({"forward": exported, **options.get("methods", {})}, options)


def main() -> None:
    for folder, build, seed in chosen_cases(__doc__):
        try:
            with dimscope.capture(folder / "model.trace.json") as trace:
                (folder / "model.pte").write_bytes(compile_case(build, seed).buffer)
            print(folder.name, trace.steps, "steps", flush=True)
        except Exception as error:
            print(folder.name, "does not compile:", type(error).__name__, repr(str(error)[:200]), flush=True)


if __name__ == "__main__":
    main()
