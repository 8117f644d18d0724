"""ETDumps that the 1.6.0 wheel wrote for recorded cases; fixtures/etdump/record.py makes them."""

import re
import shutil

import numpy as np
import pytest
from support import FIXTURES, MODELS

pytestmark = pytest.mark.quick

DUMPS = FIXTURES / "etdump"


def run_arguments(name, dump=None):
    case = MODELS / f"{name}.et1.6.0"
    return "run", case / "model.pte", "--inputs", case / "io.npz", "--etdump", dump or DUMPS / f"{name}.etdp"


def about_the_device(reply):
    return [
        finding for finding in reply["findings"] if "device" in finding["message"] or "ETDump" in finding["message"]
    ]


def test_info_lists_the_time_of_each_instruction(dimscope):
    device = dimscope.json("info", DUMPS / "conv_clone_add.etdp")["device"]
    assert [row["name"] for row in device["instructions"]] == ["convolution.out", "_clone_dim_order.out", "add.out"]
    assert 0 < sum(row["ticks"] for row in device["instructions"]) <= device["run_ticks"][0]
    assert "convolution.out" in dimscope("info", DUMPS / "conv_clone_add.etdp").stdout


def test_an_instruction_in_a_loop_has_a_call_for_each_row(dimscope):
    rows = dimscope.json("info", DUMPS / "map.etdp")["device"]["instructions"]
    assert [row["calls"] for row in rows if row["name"] == "mul.out"] == [5]


def test_a_dump_alone_has_no_verdict(dimscope):
    reply = dimscope.json("check", DUMPS / "conv_clone_add.etdp")
    assert (reply["verdict"], reply["status"]) == ("unknown", 3)


@pytest.mark.parametrize("name", sorted(path.stem for path in DUMPS.glob("*.etdp")))
def test_the_real_runtime_logged_what_we_compute(dimscope, name):
    """Channels-last values included, and the flip's wrong ones."""
    assert about_the_device(dimscope.json(*run_arguments(name))) == []
    assert re.search(r": [1-9]\d* values? as in our run", dimscope(*run_arguments(name)).stdout)


def test_the_first_value_that_differs_is_named(dimscope, tmp_path):
    shutil.copy(DUMPS / "conv_clone_add.etdp", tmp_path / "device.etdp")
    logged = (DUMPS / "conv_clone_add.bin").read_bytes()
    result = np.load(MODELS / "conv_clone_add.et1.6.0/io.npz")["runtime0"]
    channels_last = result.transpose(0, 2, 3, 1).tobytes()
    assert channels_last in logged
    (tmp_path / "device.bin").write_bytes(logged.replace(channels_last, result.tobytes()))

    reply = dimscope.json(*run_arguments("conv_clone_add", tmp_path / "device.etdp"))
    assert (reply["verdict"], reply["instruction"], reply["status"]) == ("wrong", 2, 1)
    assert reply["findings"][0]["kind"] == "silently-wrong"
    assert "order (0,1,2,3)" in dimscope(*run_arguments("conv_clone_add", tmp_path / "device.etdp")).stdout


def test_a_dump_with_no_debug_buffer_is_unchecked(dimscope, tmp_path):
    shutil.copy(DUMPS / "conv_clone_add.etdp", tmp_path)
    (finding,) = about_the_device(dimscope.json(*run_arguments("conv_clone_add", tmp_path / "conv_clone_add.etdp")))
    assert finding["kind"] == "unchecked"


def test_another_programs_dump_is_refused(dimscope):
    done = dimscope(*run_arguments("conv_clone_add", DUMPS / "flip_channels_last.etdp"))
    assert done.returncode == 2
    assert "flip_channels_last.etdp: it is of another program" in done.stderr


@pytest.mark.parametrize(
    ("damage", "message"),
    [(lambda data: data[:200], "cut short"), (lambda data: data.replace(b"ED00", b"ED01"), "format ED01")],
)
def test_a_damaged_dump_is_refused(dimscope, tmp_path, damage, message):
    (tmp_path / "bad.etdp").write_bytes(damage((DUMPS / "map.etdp").read_bytes()))
    done = dimscope("info", tmp_path / "bad.etdp")
    assert done.returncode == 2
    assert message in done.stderr


def test_the_kernels_inside_a_delegate_are_timed(dimscope):
    first, between, _ = dimscope.json("info", DUMPS / "xnnpack_interrupted.etdp")["device"]["instructions"]
    assert any(name.startswith("Convolution") for name in first["kernels"])
    assert 0 < sum(first["kernels"].values()) <= first["ticks"] and between["kernels"] == {}
