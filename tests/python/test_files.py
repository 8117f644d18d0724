"""Files as people save them read like clean ones, bad ones get a clear error, and no write loses what was there."""

import json
import resource
import shutil
import signal
import zipfile

import numpy as np
import pytest
from support import FIXTURES, MODELS

pytestmark = pytest.mark.quick

REFUSED = MODELS / "conv_clone_add.et1.1.0"
WORKS = MODELS / "conv_clone_add.et1.6.0"
TRACE = FIXTURES / "traces/conv_clone.et1.1.0.trace.json"


def graph_json():
    with zipfile.ZipFile(REFUSED / "model.pt2") as archive:
        return archive.read(next(name for name in archive.namelist() if name.endswith("models/model.json"))).decode()


def rebuilt(value, order=list, number=int):
    if isinstance(value, dict):
        return {key: rebuilt(value[key], order, number) for key in order(value)}
    if isinstance(value, list):
        return [rebuilt(item, order, number) for item in value]
    return number(value) if type(value) is int else value


JSON_FORMATS = {"program": (REFUSED / "model.json").read_text, "trace": TRACE.read_text, "graph": graph_json}
JSON_SPELLINGS = {
    "byte-order mark": lambda data: "\ufeff" + json.dumps(data),
    "CRLF and tabs": lambda data: json.dumps(data, indent="\t").replace("\n", "\r\n"),
    "reordered keys": lambda data: json.dumps(rebuilt(data, order=reversed)),
    "whole numbers with a point": lambda data: json.dumps(rebuilt(data, number=float)),
    "whole numbers with an exponent": lambda data: (
        json.dumps(rebuilt(data, number=lambda n: f"<{n}E+0>")).replace('"<', "").replace('E+0>"', "E+0")
    ),
}


def findings_in(dimscope, path, text, *options):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return dimscope.json("check", path, "--executorch", "1.1.0", *options)["findings"]


@pytest.mark.parametrize("spelling", JSON_SPELLINGS)
@pytest.mark.parametrize("kind", JSON_FORMATS)
def test_json_as_people_save_it(dimscope, tmp_path, kind, spelling):
    clean = JSON_FORMATS[kind]()
    saved = findings_in(dimscope, tmp_path / "mes modèles/net.txt", JSON_SPELLINGS[spelling](json.loads(clean)))
    assert (saved[0]["kind"], saved[0]["instruction"], saved[0]["error_code"]) == ("kernel-refuses", 2, 18)
    assert saved == findings_in(dimscope, tmp_path / "net.txt", clean)


@pytest.mark.parametrize("spelled", ["前向é", r"\u524d\u5411\u00e9"])
@pytest.mark.parametrize("kind", JSON_FORMATS)
def test_names_need_not_be_ascii(dimscope, tmp_path, kind, spelled):
    old, key = ("forward", "method") if kind == "program" else ("clone", "node")
    found = findings_in(dimscope, tmp_path / "net.json", JSON_FORMATS[kind]().replace(f'"{old}"', f'"{spelled}"'))
    assert found[0]["kind"] == "kernel-refuses"
    assert "前向é" in found[0][key] + found[0]["cause"]


@pytest.mark.parametrize("file", ["compiler.json", "flatc.json", "flatc_strict.json", "model.etrecord"])
def test_infinities_and_nan_as_each_real_writer_spells_them(dimscope, tmp_path, file):
    np.save(tmp_path / "x.npy", np.float32([3, 1e38]))
    program = FIXTURES / "non_finite" / file
    if program.suffix == ".etrecord":
        assert dimscope("replay", program, "--emit", tmp_path / "model.pte").returncode == 0
        program = tmp_path / "model.pte"
    dimscope.json("run", program, "--input", tmp_path / "x.npy", "--outputs", tmp_path / "y.npz")
    outputs = [np.load(tmp_path / "y.npz")[f"output{i}"] for i in range(3)]
    np.testing.assert_array_equal(outputs, np.float32([[-np.inf] * 2, [np.nan] * 2, [3, 1e38]]))


def test_a_trace_moved_without_its_side_file_still_names_the_pass(dimscope, tmp_path):
    moved = shutil.copy(TRACE, tmp_path)
    assert dimscope.json("check", moved)["findings"][0]["pass"] == "MemoryFormatOpsPass"
    assert "no weights" in dimscope("info", moved).stdout


def test_a_bundled_program_is_held_against_its_own_test_case(dimscope, tmp_path):
    bundled, outputs = FIXTURES / "bundled", tmp_path / "out.npz"
    assert dimscope.json("run", bundled / "agrees.bpte", "--outputs", outputs)["verdict"] == "ok"
    np.testing.assert_allclose(np.load(outputs)["output0"], np.load(bundled / "eager0.npy"), atol=1e-6)
    reply = dimscope.json("run", bundled / "expects_other_values.bpte")
    assert reply["verdict"] == "wrong"
    assert "no kernel is at fault" in reply["findings"][0]["cause"]


BAD_FILES = {
    "the file is empty": b"",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
    "side file; open the .json": TRACE.with_suffix(".data").read_bytes(),
    "cut short": (WORKS / "model.pte").read_bytes()[:900],
    "not valid JSON": b'{"execution_plan": [',
    "JSON nesting": b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}",
    "ET99 is a version that we do not know": b"\0\0\0\0ET99" + bytes(64),
    "it is not a .pte": b"\x80\x04 a pickle",
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_input_names_the_file_and_the_cause(dimscope, tmp_path, cause):
    (tmp_path / "net.pte").write_bytes(BAD_FILES[cause])
    done = dimscope("check", tmp_path / "net.pte")
    assert done.returncode == 2 and "net.pte: " in done.stderr and cause in done.stderr


def test_a_zip_bomb_is_refused_by_the_limit_s_name(dimscope, tmp_path):
    with zipfile.ZipFile(tmp_path / "net.pt2", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("net/archive_format", "pt2")
        archive.writestr("net/models/model.json", b" " * 200_000_000)
    done = dimscope("check", tmp_path / "net.pt2")
    assert done.returncode == 2 and "limit on expansion of a zip archive" in done.stderr


def test_running_out_of_memory_is_an_error_that_names_the_file(dimscope, tmp_path):
    (tmp_path / "big.json").write_text('{"a":[' + "[]," * 10_000_000 + "[]]}")
    done = dimscope(
        "check", tmp_path / "big.json", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (300 << 20,) * 2)
    )
    assert done.returncode == 2 and "big.json: there is not enough memory" in done.stderr


def fill_the_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    be_killed_while_writing()


def be_killed_while_writing():
    """There is room for a replay's side file, but not for its JSON or for a report."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))


WRITERS = {
    "report": (["check", TRACE, "-o"], ["out.html"]),
    "trace": (["replay", MODELS / "add_mixed_layouts.et1.1.0/model.pt2", "--trace"], ["out.json", "out.data"]),
    "program": (["fix", MODELS / "resnet_channels_last.et1.6.0/model.pte", "--emit"], ["out.pte"]),
}


@pytest.mark.parametrize("mishap", [fill_the_disk, be_killed_while_writing])
@pytest.mark.parametrize("kind", WRITERS)
def test_a_write_that_is_cut_off_leaves_the_old_files(dimscope, tmp_path, kind, mishap):
    arguments, names = WRITERS[kind]
    earlier = "dimscope data 1\nearlier work"  # No other .data file is replaced at all.
    for name in names:
        (tmp_path / name).write_text(earlier)
    done = dimscope(*arguments, tmp_path / names[0], preexec_fn=mishap)
    assert [(tmp_path / name).read_text() for name in names] == [earlier] * len(names)
    if mishap is be_killed_while_writing:
        assert done.returncode == -signal.SIGXFSZ
    else:
        assert done.returncode == 2 and f"cannot write {tmp_path / names[0]}" in done.stderr
        assert len(list(tmp_path.iterdir())) == len(names)
