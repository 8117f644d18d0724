"""fix and reduce, judged by the real runtime."""

import json
import shutil

import numpy as np
import pytest
from support import MODELS, ROOT, run_python

BROKEN = MODELS / "conv_clone_add.et1.1.0/model.pte"


def copies_in(dimscope, path):
    operators = dimscope.json("info", path)["methods"][0]["operators"]
    return sum(op["calls"] for op in operators if op["name"].startswith("dim_order_ops::"))


@pytest.mark.parametrize("command", ["fix", "reduce"])
def test_every_recorded_layout_fault(dimscope, command):
    done = run_python("1.6.0", ROOT / "tests/corpus/score_compiler.py", command, dimscope.path, MODELS)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("case", "added"),
    [
        ("mixed_add.et1.6.0", 1),  # The contiguous operand, rather than the other one and the result.
        ("mixed_maximum_one_channel.et1.6.0", 0),  # The same bytes under another label.
        ("conv_batch_norm_channels_last.et1.6.0", 1),  # 1.6.0's convolution changes the layout for free.
        ("vit_channels_last.et1.6.0", 0),
        ("two_conds_share_memory.et1.6.0", 0),
    ],
)
def test_fix_adds_the_fewest_copies(dimscope, tmp_path, case, added):
    source, fixed = MODELS / case / "model.pte", tmp_path / "fixed.pte"
    assert dimscope.json("fix", source, "--emit", fixed)["verdict"] == "ok"
    assert copies_in(dimscope, fixed) - copies_in(dimscope, source) == added


def test_fixed_programs_match_pytorch_in_the_real_runtime(dimscope, tmp_path):
    """Control flow, state, dynamic shapes, unplanned inputs and external weights, each with a layout fault."""
    done = run_python(
        "1.6.0", ROOT / "tests/corpus/record_models.py", "--out", tmp_path, ROOT / "tests/recorders/cases_repair.py"
    )
    assert "does not compile" not in done.stdout, done.stdout
    verdicts = {path.parent.name: json.loads(path.read_text())["verdict"] for path in tmp_path.glob("*/expected.json")}
    assert verdicts and "ok" not in verdicts.values(), verdicts
    done = run_python("1.6.0", ROOT / "tests/corpus/score_compiler.py", "fix", dimscope.path, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


def test_fix_refuses_what_no_layout_mends(dimscope, tmp_path):
    reply = dimscope.json("fix", MODELS / "sort_has_no_kernel.et1.6.0/model.pte", "--emit", tmp_path / "out.pte")
    assert reply["status"] == 1
    assert "cannot repair forward" in reply["remarks"][0] and "aten::sort" in reply["remarks"][0]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", ["fix", "reduce"])
def test_the_input_is_never_overwritten(dimscope, tmp_path, command):
    source = shutil.copy(BROKEN, tmp_path)
    (tmp_path / "link.pte").symlink_to(source)
    done = dimscope(command, source, "--emit", tmp_path / "link.pte", "--executorch", "1.1.0")
    assert done.returncode == 2 and "will not overwrite" in done.stderr
    assert (tmp_path / "model.pte").read_bytes() == BROKEN.read_bytes()


def test_reduce_writes_inputs_that_show_the_fault(dimscope, tmp_path):
    dimscope.json("reduce", MODELS / "vit_channels_last.et1.6.0/model.pte", "--emit", tmp_path / "small.pte")
    assert "input0" in np.load(tmp_path / "small.inputs.npz")
    assert dimscope.json("run", tmp_path / "small.pte", "--inputs", tmp_path / "small.inputs.npz")["verdict"] == "wrong"
