#!/usr/bin/env python3
"""Pack what one ExecuTorch release was seen to do, for tests/fixtures/releases. With that release installed:

record_models.py --out MODELS cases_layout.py cases_reported.py
rerun_ops.py OPS_FOLDER --out OPS
pack_release.py MODELS OPS VERSION.tar.xz

Those two case files are in tests/fixtures/models for 1.1.0 and 1.6.0, so 1.1.0's archive holds operators alone, and
1.6.0's holds cases_memory.py. From 1.2 to 1.5, only the operators that changed between 1.1 and 1.6 were run again,
with their kin; on 1.0, those and a quarter of the rest.
"""

import argparse
import io
import json
import tarfile
from pathlib import Path

# Wrong results that the .pte alone cannot reveal. Model-labelled.
MISCOMPILED = ("as_strided_after_transpose", "mutable_buffer_loses_initial_value")
# To 1.1, the emitter stores a channels-last weight in the default order.
MISLABELLED_WEIGHTS = ("conv_", "channels_last_constant", "channels_last_conv_weight")


def labelled(name, expected):
    """The case's expected.json, or None where the Python binding failed and the runtime never ran."""
    if expected["verdict"] == "abort" and [] in expected["input_dim_orders"]:
        return None
    if expected["verdict"] == "error" and expected["error_code"] is None:
        return None
    has_mislabelled_weight = name.startswith(MISLABELLED_WEIGHTS) and expected["executorch"] < "1.2"
    if expected["verdict"] == "wrong":
        return expected | {"visible_in_pte": not (name.startswith(MISCOMPILED) or has_mislabelled_weight)}
    return expected


def add(archive, name, contents):
    member = tarfile.TarInfo(name)
    member.size = len(contents)
    archive.addfile(member, io.BytesIO(contents))


def note_operators(table, release, operators):
    """Keeps, for each operator, the oldest release that registers it."""
    oldest = dict(line.split() for line in table.read_text().splitlines()) if table.exists() else {}
    for operator in operators:
        oldest[operator] = min(oldest.get(operator, release), release)
    table.write_text("".join(f"{operator} {first}\n" for operator, first in sorted(oldest.items())))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path)
    parser.add_argument("ops", type=Path)
    parser.add_argument("archive", type=Path)
    options = parser.parse_args()
    operators = (options.ops / "operators.txt").read_text().split()
    note_operators(options.archive.with_name("operators.txt"), options.archive.name[:3], operators)
    with tarfile.open(options.archive, "w:xz") as archive:
        for path in sorted([*options.models.glob("*/expected.json"), *options.ops.glob("*/expected.json")]):
            case = path.parent
            if expected := labelled(case.name, json.loads(path.read_text())):
                add(archive, f"{case.name}/expected.json", json.dumps(expected).encode())
                for file in ("model.pte", "io.npz"):
                    add(archive, f"{case.name}/{file}", (case / file).read_bytes())


if __name__ == "__main__":
    main()
