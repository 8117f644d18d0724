"""Writes the blobs in tests/fixtures/blobs: what Arm's and Vulkan's backends make of some of cases_backends.py."""

import sys
from pathlib import Path
from unittest import mock

import torch

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS / "corpus"), str(TESTS.parent / "app/python")]
BLOBS = {
    "tosa_int8": ("tosa", ["inverted_residual", "pools", "resizes", "products", "transposed"]),
    "tosa_int16": ("tosa", ["squeeze_and_excite"]),
    "tosa_float": ("tosa", ["movement", "masks", "lookups", "padding", "sums"]),
    "vulkan": ("vulkan", ["inverted_residual", "pools", "join"]),
}


def main():
    import backend_flows
    from cases_backends import CASES
    from executorch.exir.backend.utils import get_delegates

    (TESTS / "fixtures/blobs").mkdir(exist_ok=True)
    for flow, (suffix, names) in BLOBS.items():
        for name in names:
            torch.manual_seed(0)
            model, inputs = CASES[name]()
            with mock.patch.object(backend_flows, "in_python") as in_python:
                backend_flows.FLOWS[flow](model.eval(), inputs)
            module = in_python.call_args.args[0].graph_module
            blob = max((getattr(module, node.name).processed_bytes for node in get_delegates(module.graph)), key=len)
            (TESTS / f"fixtures/blobs/{name}.{flow}.{suffix}").write_bytes(blob)


if __name__ == "__main__":
    main()
