"""The pass at fault is named in every backend, and no other. Each expected value comes from the real thing."""

import json

import numpy as np
import pytest
from support import FIXTURES, ROOT, run_python


def errors_in(reply):
    return [finding for finding in reply["findings"] if finding["severity"] == "error"]


def edit(trace, change):
    contents = json.loads(trace.read_text())
    change(contents)
    trace.write_text(json.dumps(contents))


@pytest.mark.parametrize(
    ("release", "flow", "every"),
    [
        ("1.6.0", "xnnpack", 7),
        ("1.6.0", "vulkan", 13),
        ("1.6.0", "tosa_float", 11),
        ("1.1.0", "tosa_int8", 13),
        ("1.6.0", "cortex_m", 7),
        ("1.1.0", "cadence", 7),
    ],
)
def test_a_corrupted_stock_pass_is_blamed(dimscope, tmp_path, release, flow, every):
    done = run_python(
        release, ROOT / "tests/corpus/sweep_corruptions.py", dimscope.path, tmp_path, flow, "--every", every
    )
    assert done.returncode == 0, done.stdout + done.stderr[-2000:]


@pytest.mark.parametrize(
    ("flow", "models"),
    [
        ("tosa_int8", "inverted|transposed|pools|resizes|products"),
        ("tosa_int16", "squeeze"),
        ("tosa_float", "encoder|movement|masks|lookups"),
    ],
)
def test_tosa_computes_what_the_reference_model_does(dimscope, tmp_path, flow, models):
    done = run_python(
        "1.6.0", ROOT / "tests/corpus/sweep_suite.py", dimscope.path, tmp_path, flow, "--own", "--only", models
    )
    assert f"{flow} {{'clean': {models.count('|') + 1}}}" in done.stdout, done.stdout + done.stderr[-2000:]


@pytest.mark.parametrize("case", ["untraceable", "branching"])
def test_an_operator_that_cannot_be_traced_is_known_only_on_the_example(dimscope, capture, tmp_path, case):
    trace = capture("backends.py", case)
    reply = dimscope.json("run", trace)
    assert reply["verdict"] == "ok" and len(reply["coverage"]["python_operators"]) == 1
    assert "rests on Python code" in dimscope("run", trace).stdout

    np.savez(tmp_path / "other.npz", input0=np.ones((2, 8), np.float32))
    assert dimscope.json("run", trace, "--inputs", tmp_path / "other.npz")["verdict"] == "unknown"


def test_other_arguments_than_the_recorded_ones_show_a_fault_upstream(dimscope, capture):
    (finding,) = errors_in(dimscope.json("run", capture("backends.py", "untraceable_after_fault")))
    assert finding["pass"] == "CheaperTanh" and "mine::ranked" in finding["message"]


def test_a_range_of_passes_gives_suspects_and_blames_none_of_them(dimscope, capture):
    (finding,) = errors_in(dimscope.json("run", capture("backends.py", "hidden_fault")))
    assert finding["suspects"] == ["HidesRelu", "CheaperTanh", "ShowsRelu"]
    assert finding["pass"] == "transform"


@pytest.mark.parametrize(("case", "backend"), [("mixin", "MixedInBackend"), ("multimethod", "AllAtOnceBackend")])
def test_a_backends_passes_are_checked_however_it_is_called(dimscope, capture, case, backend):
    trace = capture("backends.py", case)
    lanes = [lane["name"] for lane in json.loads(trace.read_text())["lanes"] if lane["kind"] == "partition"]
    assert lanes == [f"forward/{backend}", f"forward/{backend}#2"]
    assert [finding["pass"] for finding in errors_in(dimscope.json("run", trace))] == ["CheaperTanh"]


def test_leaving_quantization_to_the_caller_is_no_change(dimscope, capture):
    reply = dimscope.json("run", capture("backends.py", "quantized_ends"))
    assert reply["verdict"] == "ok" and reply["coverage"]["unchecked_passes"] == []


def test_a_table_that_is_off_by_one_code_shows(dimscope, capture):
    reply = dimscope.json("run", capture("backends.py", "shifted_table", release="1.1.0"))
    assert [finding["pass"] for finding in errors_in(reply)] == ["InsertTableOpsPass"]


def test_a_recipes_pass_is_a_step(dimscope, capture):
    assert [one["pass"] for one in errors_in(dimscope.json("run", capture("backends.py", "recipe")))] == ["drop_tanh"]


def test_wrappers_are_folded_into_their_passes(capture):
    steps = [
        step["name"] for step in json.loads(capture("field/cadence_float.py", release="1.1.0").read_text())["steps"]
    ]
    assert "ReplaceAddMMWithLinearPass" in steps and "<lambda>" not in steps


def test_the_installed_runtime_is_a_witness(dimscope, capture):
    trace = capture("backends.py", "plain", options=["--confirm"])
    reply = dimscope.json("run", trace)
    assert reply["verdict"] == "ok" and reply["coverage"]["witnessed"] and not errors_in(reply)

    edit(trace, lambda contents: contents.update(executorch="1.9.0"))
    assert dimscope.json("run", trace)["verdict"] == "ok"
    assert dimscope.json("check", trace)["verdict"] == "unknown"

    refusal = {"stage": "run", "message": "Failed to execute method forward, error: 0x12", "error_code": 18}
    edit(trace, lambda contents: contents["emissions"][0]["methods"][0].update(witness=refusal))
    reply = dimscope.json("run", trace)
    assert (reply["verdict"], reply["error_code"]) == ("error", 18)
    assert "prediction-overruled" in [finding["kind"] for finding in reply["findings"]]


def test_a_witness_that_agrees_with_a_refusal_leaves_its_cause(dimscope, capture):
    reply = dimscope.json("run", capture("conv_clone.py", release="1.1.0", options=["--confirm"]))
    assert reply["coverage"]["witnessed"] and reply["error_code"] == 18
    assert errors_in(reply)[0]["pass"] == "MemoryFormatOpsPass"
    assert "prediction-overruled" not in [finding["kind"] for finding in reply["findings"]]


@pytest.mark.parametrize("name", ["arm_tosa_int", "cortex_m_conv_relu"])
def test_stored_traces_of_format_2_open_whole(dimscope, name):
    trace = FIXTURES / f"traces/{name}.et1.6.0.trace.json"
    assert json.loads(trace.read_text())["dimscope_trace"] == 2
    reply = dimscope.json("run", trace)
    assert reply["verdict"] == "ok" and reply["coverage"]["unchecked_passes"] == []
