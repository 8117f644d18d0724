"""The command line's promises: exit statuses, JSON keys, inputs, outputs, and clear errors."""

import json
import os
import subprocess

import numpy as np
import pytest
from support import MODELS

pytestmark = pytest.mark.quick

REFUSED = MODELS / "conv_clone_add.et1.1.0"
WORKS = MODELS / "conv_clone_add.et1.6.0"
NO_DISPLAY = {key: value for key, value in os.environ.items() if key not in ("DISPLAY", "WAYLAND_DISPLAY")}


def test_a_refusal_has_the_promised_keys(dimscope):
    reply = dimscope.json("check", REFUSED / "model.pte", "--executorch", "1.1")
    assert (reply["status"], reply["verdict"], reply["error_code"], reply["instruction"]) == (1, "error", 18, 2)
    finding = reply["findings"][0]
    assert {"message", "node", "source", "pass_source"} <= finding.keys()
    assert (finding["kind"], finding["severity"], finding["pass"]) == ("kernel-refuses", "error", None)
    assert (finding["instruction"], finding["operator"]) == (2, "aten::add.out")


def test_info_opens_every_recorded_program(dimscope):
    for path in [*MODELS.glob("*/model.pte"), *MODELS.glob("*/model.json")]:
        expected = json.loads((path.parent / "expected.json").read_text())
        forward = next(method for method in dimscope.json("info", path)["methods"] if method["name"] == "forward")
        assert forward["instructions"] == expected["instructions"], path


def test_info_shows_metadata_methods_as_values(dimscope):
    assert "method get_vocab_size = 64" in dimscope("info", MODELS / "llm_kv_cache.et1.6.0/model.pte").stdout


@pytest.mark.parametrize("case", ["one_channel", "one_pixel"])
def test_only_the_size_1_aware_rule_accepts_the_same_bytes(dimscope, case):
    program = MODELS / f"mixed_maximum_{case}.et1.6.0/model.pte"
    for command in ("check", "run"):
        verdicts = [dimscope.json(command, program, "--rule", rule)["verdict"] for rule in ("label", "stride", "size1")]
        assert verdicts == ["error", "error", "ok"]


def test_without_a_display_the_diagnosis_stands_in_for_the_window(dimscope):
    done = dimscope(REFUSED / "model.pte", env=NO_DISPLAY)
    assert done.returncode == 1
    assert "refuses instruction 2" in done.stdout and "no display" in done.stdout


def test_the_command_links_no_gui_library(dimscope):
    libraries = subprocess.run(["ldd", dimscope.path], capture_output=True, text=True, check=True).stdout
    assert "libc.so" in libraries and not any(name in libraries for name in ("libGL", "libimgui", "libglfw", "libX11"))


def save_npy(path, array):
    with path.open("wb") as file:
        np.save(file, array)


INPUT_FORMS = {
    "npz": ("--inputs", lambda path, x: np.savez(path.open("wb"), input0=x, other=np.array([{}]))),
    "compressed": ("--inputs", lambda path, x: np.savez_compressed(path.open("wb"), input0=x)),
    "npy": ("--input", save_npy),
    "fortran": ("--input", lambda path, x: save_npy(path, np.asfortranarray(x))),
    "big-endian": ("--input", lambda path, x: save_npy(path, x.astype(">f4"))),
    "raw": ("--input", lambda path, x: x.transpose(0, 2, 3, 1).tofile(path)),
}


@pytest.mark.parametrize("form", INPUT_FORMS)
def test_inputs_as_people_save_them(dimscope, tmp_path, form):
    recorded, (flag, save) = np.load(WORKS / "io.npz"), INPUT_FORMS[form]
    given, outputs = tmp_path / "entrée @ 1", tmp_path / "résultat final.npz"
    save(given, recorded["input0"])
    assert dimscope.json("run", WORKS / "model.pte", flag, given, "--outputs", outputs)["verdict"] == "ok"
    np.testing.assert_allclose(np.load(outputs)["output0"], recorded["runtime0"], atol=1e-5)


def test_raw_bytes_in_another_order_are_a_finding(dimscope, tmp_path):
    np.load(WORKS / "io.npz")["input0"].tofile(tmp_path / "x.bin")
    reply = dimscope.json("run", WORKS / "model.pte", "--input", f"{tmp_path}/x.bin@0,1,2,3")
    assert (reply["verdict"], reply["findings"][0]["kind"]) == ("wrong", "input-layout")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check"], "FILE is required"),
        (["check", "absent.pte"], "absent.pte: No such file"),
        (["run", __file__], "python -m dimscope"),
        (["check", MODELS], "it is a folder"),
        (["check", WORKS / "model.pte", "--method", "backward"], "it has forward"),
        (["check", WORKS / "model.pte", "--executorch", "newest"], "is not a release"),
        (["check", WORKS / "model.pte", "--rule", "loose"], "label,stride,size1"),
        (["check", WORKS / "model.pte", "-o", "report.pdf"], "ends in .html"),
        (["run", WORKS / "model.pte", "--inputs", WORKS / "model.pte"], "not a .npz"),
    ],
)
def test_bad_usage_exits_2(dimscope, arguments, cause):
    done = dimscope(*arguments)
    assert done.returncode == 2 and cause in done.stderr
