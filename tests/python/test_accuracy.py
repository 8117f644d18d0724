"""A quantized model is judged against the float one. The figures are held against the runtime's and PyTorch's."""

import json

import numpy as np
import pytest
from support import FIXTURES, MODELS, ROOT, run_python

OUTLIER = FIXTURES / "traces/outlier_weight.et1.6.0.trace.json"


def lost(reply):
    return [finding for finding in reply["findings"] if finding["kind"] == "accuracy-lost"]


def check_against_the_real_thing(dimscope, folder, release, *cases):
    done = run_python(release, ROOT / "tests/corpus/check_accuracy.py", dimscope.path, folder, *cases)
    assert done.returncode == 0 and done.stdout.count("in float") == len(cases), done.stdout + done.stderr[-2000:]


def test_outputs_gains_and_promises_are_within_a_decibel(dimscope, tmp_path):
    check_against_the_real_thing(dimscope, tmp_path, "1.6.0", "resnet", "detector", "dynamic", "groups", "int16")

    reply = dimscope.json("accuracy", tmp_path / "detector/model.trace.json")
    (finding,) = lost(reply)
    assert (finding["severity"], reply["status"], reply["keep_in_float"]) == ("warning", 0, ["join"])
    assert "3 of its 7 channels" in finding["message"] and "shared scale" in finding["cause"]


def test_so_are_they_on_the_old_release(dimscope, tmp_path):
    check_against_the_real_thing(dimscope, tmp_path, "1.1.0", "dynamic", "groups")


@pytest.mark.parametrize(("case", "calls"), [("in_one_buffer", 32), ("stacked_on_a_copy", 5)])
def test_a_healthy_model_gets_one_line_on_its_calibration_data(dimscope, capture, case, calls):
    trace = capture("accuracy.py", case)
    reply = dimscope.json("run", trace)
    (note,) = [finding for finding in reply["findings"] if finding["kind"] != "layout-changed"]
    assert (reply["status"], note["severity"]) == (0, "note") and f"on {calls} calibration inputs" in note["message"]
    (calibration,) = [step["calibration"] for step in json.loads(trace.read_text())["steps"] if "calibration" in step]
    assert len({inputs[0] for inputs in calibration["batches"]}) == len(calibration["batches"])


def test_an_example_that_may_be_a_dummy_gives_no_error(dimscope, capture):
    (finding,) = lost(dimscope.json("run", capture("accuracy.py", "of_another_rank")))
    assert finding["severity"] == "warning" and "--inputs" in finding["next"]


def test_without_weights_no_data_is_stored_and_accuracy_is_unchecked(dimscope, capture):
    trace = capture("accuracy.py", "in_one_buffer", options=["--no-weights"])
    (calibration,) = [step["calibration"] for step in json.loads(trace.read_text())["steps"] if "calibration" in step]
    assert calibration["batches"] == [] and "ranges" not in calibration and not trace.with_suffix(".data").exists()
    reply = dimscope.json("accuracy", trace)
    assert reply["status"] == 3 and "accuracy" in [entry["name"] for entry in reply["coverage"]["unchecked"]]


@pytest.mark.parametrize(("case", "count"), [("beyond_half", 1), ("within_half", 0), ("not_in_half", 0)])
def test_a_value_beyond_float16_is_a_warning_where_the_backend_computes_in_that(dimscope, capture, case, count):
    findings = lost(dimscope.json("run", capture("accuracy.py", case)))
    assert [(one["severity"], one["cause_kind"]) for one in findings] == [("warning", "half-precision")] * count


def test_a_folder_gives_what_its_files_stacked_in_one_do(dimscope, tmp_path):
    data = np.random.default_rng(0).normal(size=(96, 64))
    (tmp_path / "inputs").mkdir()
    (tmp_path / "inputs/labels.txt").write_text("no input")
    for index, part in enumerate(np.split(data, 3)):
        np.save(tmp_path / f"inputs/{index}.npy", part.astype(np.float32))
    np.savez(tmp_path / "all.npz", x=data)
    of_folder, of_file = (dimscope.json("accuracy", OUTLIER, "--inputs", tmp_path / n) for n in ("inputs", "all.npz"))
    assert of_folder["layers"] == of_file["layers"] and "3 given inputs" in of_folder["findings"][0]["message"]


def test_bad_inputs_are_named(dimscope, tmp_path):
    (tmp_path / "empty").mkdir()
    np.save(tmp_path / "narrow.npy", np.ones((32, 5), np.float32))
    (tmp_path / "text.npy").write_text("no array")
    for name, cause in [("empty", "holds no"), ("narrow.npy", "[32,64]"), ("text.npy", ""), ("gone", "no such")]:
        done = dimscope("accuracy", OUTLIER, "--inputs", tmp_path / name)
        assert done.returncode == 2 and name in done.stderr and cause in done.stderr, done.stderr


def test_a_bare_program_has_no_float_model(dimscope):
    program = MODELS / "xnnpack_convnet_int8.et1.6.0/model.pte"
    assert "only a trace" in dimscope("accuracy", program).stderr
    assert dimscope("run", program, "--min-sqnr", 20).returncode == 3


def test_the_report_has_the_chart_and_the_table(dimscope, tmp_path):
    dimscope("accuracy", OUTLIER, "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.count("<title>second: ") == 2 and "outlier in a weight" in page and "set_filter_function" in page
