"""XNNPACK, the LLM operators and Cadence's convolution, against what the real ones computed."""

import shutil

import numpy as np
import pytest
import score
from support import FIXTURES, MODELS, ROOT, run_python

RECORDINGS = sorted((FIXTURES / "compute").iterdir())


@pytest.mark.recorded
@pytest.mark.parametrize("case", RECORDINGS, ids=lambda case: case.name)
def test_matches_the_real_runtime(dimscope, case):
    score.judge(dimscope.path, case)


@pytest.mark.recorded
@pytest.mark.parametrize("name", ["llm_kv_cache", "llm_int8_4bit_xnnpack"])
def test_a_second_call_sees_the_cache_of_the_first(dimscope, tmp_path, name):
    case = MODELS / f"{name}.et1.6.0"
    want = np.load(case / "next_call.npz")["runtime0"]

    def logits(*calls):
        inputs = [part for call in calls for part in ("--inputs", case / call)]
        reply = dimscope.json("run", case / "model.pte", *inputs, "--outputs", tmp_path / "out.npz")
        assert reply["verdict"] == "ok"
        return dict(np.load(tmp_path / "out.npz"))

    both = logits("io.npz", "next_call.npz")
    np.testing.assert_allclose(both["output0"], want, atol=1e-4)
    np.testing.assert_allclose(both["reference0"], want, atol=1e-4)
    assert not np.allclose(logits("next_call.npz")["output0"], want, atol=1e-2)


def test_a_position_past_the_cache_is_refused(dimscope, tmp_path):
    case = FIXTURES / "compute/llama_scattered_cache.et1.6.0"
    inputs = {key: value for key, value in np.load(case / "io.npz").items() if key.startswith("input")}
    np.savez(tmp_path / "in.npz", **inputs | {"input2": np.array([[5, 0], [1, 2]])})
    reply = dimscope.json("run", case / "model.pte", "--inputs", tmp_path / "in.npz")
    assert reply["verdict"] == "abort"
    assert reply["findings"][0]["operator"] == "llama::update_cache_with_indices.out"


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("rank5_channels_last", "wrong"), ("rank5_softmax", "error"), ("rank5_mismatch", "error")],
)
def test_check_alone_finds_a_layout_that_the_blob_was_not_compiled_for(dimscope, name, verdict):
    reply = dimscope.json("check", FIXTURES / f"compute/xnnpack_{name}.et1.6.0/model.pte")
    assert (reply["verdict"], reply["instruction"]) == (verdict, 0)


def test_a_damaged_blob_does_not_load(dimscope, tmp_path):
    program = shutil.copy(MODELS / "xnnpack_convnet.et1.6.0/model.pte", tmp_path)
    with open(program, "r+b") as file:
        file.seek(file.read().index(b"XN01"))
        file.write(b"XN99")
    reply = dimscope.json("run", program)
    assert reply["verdict"] == "error"
    assert [finding["kind"] for finding in reply["findings"]] == ["load-refused"]


@pytest.fixture(scope="module")
def cadence(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cadence")
    done = run_python("1.6.0", ROOT / "tests/recorders/record_cadence_conv.py", folder, 3, 4, 9)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.mark.parametrize("length", [3, 4, 9])
def test_cadence_convolution_matches_its_python_reference(dimscope, cadence, tmp_path, length):
    recorded = cadence / f"{length}.npz"
    dimscope.json("run", cadence / f"{length}.pte", "--inputs", recorded, "--outputs", tmp_path / "out.npz")
    got = np.load(tmp_path / "out.npz")["reference0"]
    assert got.shape == (2, 8, length - 2)
    np.testing.assert_allclose(got, np.load(recorded)["eager0"], atol=1e-4)
