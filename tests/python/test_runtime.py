"""dimscope against what each ExecuTorch release did with whole models."""

import json
import re
import tarfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import score
from support import FIXTURES, MODELS, Dimscope

ARCHIVES = sorted((FIXTURES / "releases").glob("*.tar.xz"))
# The heap decides whether these crash or return, and what: the same code does each on different releases.
WRITES_OUT_OF_BOUNDS = r"quantized_dequantize_per_channel\..*-cl\.|topk\.cl\."


def expected_of(case):
    return json.loads((case / "expected.json").read_text())


def is_fed_another_order(case):
    """Bindings before 1.6 hand the runtime the caller's bytes as they are. io.npz cannot say that."""
    expected = expected_of(case)
    orders = expected.get("given_dim_orders", expected["input_dim_orders"])
    return expected["verdict"] == "wrong" and orders != expected["input_dim_orders"]


def judge_raw_input(case):
    expected, arrays = expected_of(case), np.load(case / "io.npz")
    (order,) = expected["given_dim_orders"]
    arrays["input0"].transpose(order).tofile(case / "x.bin")
    given = f"{case / 'x.bin'}@{','.join(map(str, order))}"
    reply = Dimscope().json(
        "run", case / "model.pte", "--executorch", expected["executorch"], "--input", given, "--outputs", case / "y.npz"
    )
    assert (reply["verdict"], reply["findings"][0]["kind"]) == ("wrong", "input-layout")
    outputs = np.load(case / "y.npz")
    np.testing.assert_allclose(outputs["output0"], arrays["runtime0"], atol=1e-5)
    np.testing.assert_allclose(outputs["reference0"], arrays["eager0"], atol=1e-5)


def judge_out_of_bounds(case):
    expected = expected_of(case)
    reply = Dimscope().json("check", case / "model.pte", "--executorch", expected["executorch"])
    assert {expected["verdict"], reply["verdict"]} <= {"wrong", "abort"}, case.name


def miss(case):
    try:
        if is_fed_another_order(case):
            judge_raw_input(case)
        elif re.match(WRITES_OUT_OF_BOUNDS, case.name):
            judge_out_of_bounds(case)
        else:
            score.judge(Dimscope.path, case)
    except ValueError as reason:
        return f"{case.name}: {reason}"
    return None


def assert_all_predicted(folder, at_least):
    cases = sorted(path.parent for path in folder.glob("*/expected.json"))
    assert len(cases) >= at_least
    with ThreadPoolExecutor() as pool:
        assert list(filter(None, pool.map(miss, cases))) == []


@pytest.mark.recorded
def test_every_recorded_model_is_predicted():
    assert_all_predicted(MODELS, 157)


def test_every_release_has_recordings():
    assert [path.name[:3] for path in ARCHIVES] == ["1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6"]


@pytest.mark.recorded
@pytest.mark.parametrize("path", ARCHIVES, ids=lambda path: path.name)
def test_every_recording_of_a_release_is_predicted(path, tmp_path):
    with tarfile.open(path) as archive:
        archive.extractall(tmp_path, filter="data")
    assert_all_predicted(tmp_path, 25)


@pytest.mark.recorded
@pytest.mark.parametrize(("name", "count"), [("loading", 231), ("random", 16)])
def test_what_loads_trains_and_once_disagreed_is_predicted(name, count, tmp_path):
    with tarfile.open(FIXTURES / f"{name}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    assert_all_predicted(tmp_path, count)


def test_check_alone_sees_each_recorded_fault_of_memory(dimscope, tmp_path):
    with tarfile.open(FIXTURES / "releases/1.6.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    wrong = [case for case in tmp_path.iterdir() if expected_of(case)["verdict"] == "wrong"]
    assert len(wrong) >= 5
    assert {dimscope.json("check", case / "model.pte")["verdict"] for case in wrong} == {"wrong"}


def test_a_missing_ptd_is_refused_by_run_and_unchecked_by_check(dimscope, tmp_path):
    program = tmp_path / "model.pte"
    program.write_bytes((MODELS / "external_weights.et1.6.0/model.pte").read_bytes())
    run = dimscope.json("run", program)
    assert (run["verdict"], run["error_code"]) == ("error", 2)
    assert dimscope.json("check", program)["verdict"] == "unknown"


@pytest.mark.parametrize(
    ("case", "rule", "verdict"),
    [
        ("mixed_maximum_one_channel", "label", "error"),
        ("mixed_maximum_one_channel", "stride", "error"),
        ("mixed_maximum_one_channel", "size1", "ok"),
        ("mixed_maximum_one_pixel", "size1", "ok"),
        ("mixed_maximum", "size1", "error"),
    ],
)
@pytest.mark.parametrize("command", ["check", "run"])
def test_a_what_if_rule_accepts_only_the_same_bytes(dimscope, command, case, rule, verdict):
    assert dimscope.json(command, MODELS / f"{case}.et1.6.0/model.pte", "--rule", rule)["verdict"] == verdict
