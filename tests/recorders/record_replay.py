"""Record, with the installed ExecuTorch, what the tests of replay and of its readers compare with.

record_replay.py layers [NAME...]   tests/fixtures/replay/layers.etVERSION.zip: each case's .pt2 and real .pte
record_replay.py traces             tests/fixtures/replay/traces.etVERSION.zip: captured compiles
record_replay.py etrecords          tests/fixtures/replay/*.etrecord
record_replay.py cadence            assets/examples/cadence_length*.pt2; needs 1.1.0, which quantizes any length
"""

import io
import re
import runpy
import sys
import tempfile
import zipfile
from pathlib import Path

import torch
from executorch.exir import to_edge, to_edge_transform_and_lower

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures/replay"
sys.path[:0] = [str(ROOT / "tests/corpus"), str(ROOT / "app/python")]

import dimscope  # noqa: E402
from record_models import VERSION, lower  # noqa: E402

MACHINE_PATH = re.compile(rb"/[\w./+-]*/(?=site-packages/|tests/)")


def entries_of(archive):
    with zipfile.ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def zipped(entries, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in entries.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return buffer.getvalue()


def portable(save, suffix):
    """The archive that `save` writes to a path, with this machine's folders cut from its stack traces."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"model{suffix}"
        save(str(path))
        entries = entries_of(path)
    return zipped({name: MACHINE_PATH.sub(b"", data) if data[:1] == b"{" else data for name, data in entries.items()})


def pt2_of(exported):
    return portable(lambda path: torch.export.save(exported, path), ".pt2")


def cases_in(*files):
    tables = [runpy.run_path(str(ROOT / f"tests/corpus/cases_{file}.py"))["CASES"] for file in files]
    return {name: build for table in tables for name, build in table.items()}


def layers(*names):
    path = FIXTURES / f"layers.et{VERSION}.zip"
    entries = entries_of(path) if names else {}
    cases = cases_in("replay")
    for name in names or cases:
        torch.manual_seed(1)
        model, inputs, _ = cases[name]()
        try:
            exported = torch.export.export(model, inputs)
            entries |= {f"{name}.pt2": pt2_of(exported), f"{name}.pte": to_edge(exported).to_executorch().buffer}
        except Exception as error:
            print(name, "does not compile:", str(error)[:200], flush=True)
    path.write_bytes(zipped(entries, zipfile.ZIP_DEFLATED))


TRACED = (
    "convnet",
    "conv_mean",
    "conv_to_half_mul",
    "transposed_constant",
    "mutable_buffer",
    "pass_leaves_stale_val",
    "xnnpack_interrupted",
    "mutated_inputs_channels_last",
    "views",
    "empty_like",
)


def traces():
    cases, entries = cases_in("layout", "features", "reported", "replay"), {}
    for name in TRACED:
        if name == "empty_like" and VERSION == "1.1.0":
            continue
        model, inputs, options = cases[name]()
        with tempfile.TemporaryDirectory() as folder:
            with dimscope.capture(f"{folder}/{name}.trace.json"):
                lower(torch.export.export(model, inputs), options)
            entries |= {file.name: file.read_bytes() for file in Path(folder).iterdir()}
    (FIXTURES / f"traces.et{VERSION}.zip").write_bytes(zipped(entries, zipfile.ZIP_DEFLATED))


class ConvCloneTop(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = torch.nn.Conv2d(2, 3, 2)

    def forward(self, x):
        return self.conv(x).clone().topk(1)[0] * 2


def etrecords():
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.devtools import generate_etrecord

    image = torch.randn(1, 2, 3, 4).to(memory_format=torch.channels_last)
    exported = torch.export.export(ConvCloneTop().eval(), (image,))
    record = to_edge(exported, generate_etrecord=True).to_executorch().get_etrecord()
    (FIXTURES / f"portable.et{VERSION}.etrecord").write_bytes(portable(record.save, ".etrecord"))
    edge = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])
    delegated = portable(lambda path: generate_etrecord(path, edge, edge.to_executorch()), ".etrecord")
    (FIXTURES / f"xnnpack.et{VERSION}.etrecord").write_bytes(delegated)


def cadence():
    from executorch.backends.cadence.aot import compiler
    from executorch.backends.cadence.aot.quantizer.quantizer import CadenceW8A32MixedQuantizer

    for length in (3, 5):
        model, signal = torch.nn.Sequential(torch.nn.Conv1d(4, 8, 3)).eval(), torch.randn(1, 4, length)
        quantized = compiler.get_fake_quant_model(model, (signal,), quantizer=CadenceW8A32MixedQuantizer())
        exported = torch.export.export(quantized, (signal,), strict=True)
        (ROOT / f"assets/examples/cadence_length{length}.pt2").write_bytes(pt2_of(exported))


if __name__ == "__main__":
    torch.manual_seed(1)
    {"layers": layers, "traces": traces, "etrecords": etrecords, "cadence": cadence}[sys.argv[1]](*sys.argv[2:])
