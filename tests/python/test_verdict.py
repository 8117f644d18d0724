"""A verdict covers what it says and no more, and no command damages a file."""

import os
import shutil
import signal
import subprocess
import tarfile
import time

import numpy as np
import pytest
import torch
from support import FIXTURES, MODELS, RELEASES, ROOT, SCRIPTS, python_of, run_python

WORKS = MODELS / "conv_clone_add.et1.6.0"
TRACE = FIXTURES / "traces/conv_clone.et1.6.0.trace.json"


@pytest.fixture
def random_case(tmp_path):
    with tarfile.open(FIXTURES / "random.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return lambda name: next(tmp_path.glob(f"{name}.*")) / "model.pte"


def test_the_field_cases(dimscope):
    pythons = [f"--python={release}={python_of(release)}" for release in RELEASES]
    done = run_python(RELEASES[-1], ROOT / "tests/corpus/score_field.py", dimscope.path, SCRIPTS / "field", *pythons)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("seed", "cause"), [(80020, "serializer"), (80220, "backend"), (80866, "exporter")])
def test_random_programs_whose_fault_only_a_trace_shows(dimscope, tmp_path, seed, cause):
    options = ["--out", tmp_path, "--seed", seed, "--count", 1, "--trace", "--dimscope", dimscope.path]
    done = run_python("1.6.0", ROOT / "tests/corpus/random_programs.py", *options)
    assert "1 real wrong" in done.stdout and "1 trace agree" in done.stdout, done.stdout + done.stderr
    assert dimscope.json("run", *tmp_path.glob("*/model.trace.json"))["findings"][0]["cause_kind"].endswith(cause)


def test_inputs_that_a_call_cannot_take_are_the_cause(dimscope, random_case, tmp_path):
    program = random_case("frozen_dim")
    reply = dimscope.json("run", program, "--inputs", program.with_name("io.npz"))
    assert reply["findings"][0]["cause_kind"] == "input-sizes"

    arrays = dict(np.load(MODELS / "llama.et1.6.0/io.npz"))
    np.savez(tmp_path / "ids.npz", **arrays | {"input0": arrays["input0"] + 10**6})
    reply = dimscope.json("run", MODELS / "llama.et1.6.0/model.pte", "--inputs", tmp_path / "ids.npz")
    assert reply["findings"][0]["cause_kind"] == "input-values"


@pytest.mark.parametrize("command", ["check", "run"])
def test_every_method_is_covered_unless_one_is_named(dimscope, command):
    program = MODELS / "two_methods.et1.6.0/model.pte"
    reply = dimscope.json(command, program)
    assert sorted(reply["methods"], key=str) == [{"name": name, "verdict": "ok"} for name in ("classify", "forward")]
    assert [one["name"] for one in dimscope.json(command, program, "--method", "classify")["methods"]] == ["classify"]


def test_the_verdict_says_what_the_values_were_held_against(dimscope):
    assert "values were not compared" in dimscope("check", TRACE).stdout
    assert "agree with PyTorch on its stored inputs" in dimscope("run", TRACE).stdout
    assert "a layout-correct run of the same program on made-up inputs" in dimscope("run", WORKS / "model.pte").stdout


@pytest.mark.parametrize("release", ["0.7.0", "1.7.0", "2.3.0"])
def test_a_release_that_we_do_not_model_is_unchecked_by_name(dimscope, release):
    command = ("check", WORKS / "model.pte", "--executorch", release)
    reply = dimscope.json(*command)
    assert (reply["status"], reply["verdict"]) == (3, "unknown")
    assert any(finding["kind"] == "unchecked" and release[:3] in finding["message"] for finding in reply["findings"])
    assert dimscope(*command, "--allow-unchecked").returncode == 0
    assert dimscope(*command, "--allow-unchecked=weights").returncode == 3


def test_a_trace_without_its_weights_is_unknown_to_run(dimscope, tmp_path):
    bare = shutil.copy(TRACE, tmp_path)
    assert dimscope("run", bare).returncode == 3
    assert dimscope("run", bare, "--allow-unchecked=weights").returncode == 0


def test_a_method_that_works_at_one_size_says_so(dimscope, random_case):
    for command in ("check", "run"):
        findings = dimscope.json(command, random_case("frozen_dim"))["findings"]
        assert any("refuses every size below their bounds" in finding["message"] for finding in findings)


def test_fix_is_not_advised_where_it_declines(dimscope, random_case, tmp_path):
    program = random_case("fix_is_advised_and_declines")
    is_advised = "dimscope fix" in dimscope("check", program).stdout
    assert is_advised == (dimscope("fix", program, "--emit", tmp_path / "fixed.pte").returncode == 0)


@pytest.mark.parametrize(
    "save",
    [
        lambda path, x: np.savez(path.open("wb"), x),
        lambda path, x: torch.save(torch.from_numpy(x), path),
        lambda path, x: torch.save((torch.from_numpy(x).contiguous(memory_format=torch.channels_last),), path),
        lambda path, x: torch.save({"x": torch.from_numpy(x)}, path),
    ],
    ids=["positional", "tensor", "tuple", "dict"],
)
def test_inputs_without_our_names(dimscope, tmp_path, save):
    recorded = np.load(WORKS / "io.npz")
    save(tmp_path / "given", recorded["input0"])
    reply = dimscope.json("run", WORKS / "model.pte", "--inputs", tmp_path / "given", "--outputs", tmp_path / "y.npz")
    assert reply["verdict"] == "ok"
    np.testing.assert_allclose(np.load(tmp_path / "y.npz")["output0"], recorded["runtime0"], atol=1e-5)


def test_inputs_that_cannot_be_matched_are_listed(dimscope, tmp_path):
    np.savez(tmp_path / "in.npz", image=np.zeros(2), label=np.zeros(3))
    done = dimscope("run", WORKS / "model.pte", "--inputs", tmp_path / "in.npz")
    assert done.returncode == 2
    assert all(word in done.stderr for word in ("in.npz", "image", "label"))


def test_a_pickle_that_would_run_code_is_refused(dimscope, tmp_path):
    class Touches:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(Touches(), tmp_path / "in.pt")
    assert dimscope("run", WORKS / "model.pte", "--inputs", tmp_path / "in.pt").returncode == 2
    assert not (tmp_path / "ran").exists()


def test_side_files_are_never_overwritten(dimscope, tmp_path):
    case = shutil.copytree(MODELS / "external_weights.et1.6.0", tmp_path / "case")
    (weights,) = case.glob("*.ptd")
    trace, data = (shutil.copy(path, tmp_path) for path in (TRACE, TRACE.with_suffix(".data")))
    for model, side_file in ((case / "model.pte", weights), (trace, tmp_path / os.path.basename(data))):
        before = side_file.read_bytes()
        done = dimscope("run", model, "--outputs", side_file)
        assert done.returncode == 2 and "will not overwrite" in done.stderr
        assert side_file.read_bytes() == before


def test_two_weight_files_that_both_fit_are_an_error(dimscope, tmp_path):
    case = shutil.copytree(MODELS / "external_weights.et1.6.0", tmp_path / "case")
    (weights,) = case.glob("*.ptd")
    other = bytearray(weights.read_bytes())
    other[-1] ^= 1
    (case / "finetuned.ptd").write_bytes(other)
    done = dimscope("run", case / "model.pte")
    assert done.returncode == 2 and weights.name in done.stderr and "finetuned.ptd" in done.stderr
    assert dimscope("run", case / "model.pte", "--data", weights).returncode == 0


@pytest.mark.parametrize("source", [WORKS / "model.pte", FIXTURES / "bundled/agrees.bpte"], ids=["pte", "bpte"])
def test_with_nothing_to_repair_the_bytes_stay_the_same(dimscope, tmp_path, source):
    fixed = tmp_path / f"fixed{source.suffix}"
    assert dimscope("fix", source, "--emit", fixed).returncode == 0
    assert fixed.read_bytes() == source.read_bytes()


def test_a_suspended_run_gives_the_same_answer(dimscope):
    command = [dimscope.path, "run", MODELS / "mobilenet_v2_channels_last.et1.6.0/model.pte", "--json"]
    expected = subprocess.run(command, capture_output=True, check=False).stdout
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        time.sleep(10)
        process.send_signal(signal.SIGCONT)
        assert process.communicate()[0] == expected
