"""`python -m dimscope`, as a user runs it."""

import json
import textwrap

import pytest
from support import RELEASES, ROOT, SCRIPTS, run_python
from trace_json import TraceJson

NEWEST = RELEASES[-1]


def capture(folder, *arguments, release=NEWEST):
    return run_python(release, "-m", "dimscope", *arguments, cwd=folder)


def write_script(folder, text, name="script.py"):
    (folder / name).write_text(textwrap.dedent(text))
    return name


@pytest.mark.parametrize("release", RELEASES)
def test_under_the_real_compiler(release):
    cases = ROOT / "tests/python/in_release/capture_cases.py"
    done = run_python(release, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--disable-warnings", cases, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_clone_is_blamed_on_its_pass_and_line(dimscope, tmp_path):
    done = capture(tmp_path, SCRIPTS / "conv_clone.py", release="1.1.0")
    assert done.returncode == 0, done.stderr
    assert "MemoryFormatOpsPass" in done.stderr
    trace = TraceJson(tmp_path / "conv_clone.trace.json")
    assert trace.stored(trace.json["emissions"][0]["pte"]) == (tmp_path / "model.pte").read_bytes()

    for _ in ("with the side file", "without it"):
        reply = dimscope.json("check", trace.path)
        worst = reply["findings"][0]
        assert (reply["error_code"], reply["instruction"], worst["kind"]) == (18, 2, "kernel-refuses")
        assert (worst["pass"], worst["source"]) == ("MemoryFormatOpsPass", "conv_clone.py:14")
        trace.path.with_suffix(".data").unlink(missing_ok=True)


def test_a_compile_that_fails_is_written_all_the_same(tmp_path):
    done = capture(tmp_path, "-o", "my traces/é.json", "--no-verdict", SCRIPTS / "cadence_w8a32.py", release="1.1.0")
    assert done.returncode == 1
    assert "SpecViolationError" in done.stderr
    trace = TraceJson(tmp_path / "my traces/é.json")
    after = trace.nodes(trace.step("QuantFusion")["after"])
    assert [node["target"] for node in after if node["kind"] == "call" and not node.get("val")] == ["aten::permute"] * 2
    assert "missing val" in trace.steps[-1]["failure"]["message"]


@pytest.mark.parametrize(
    ("ending", "status"), [("pass", 0), ("sys.exit(7)", 7), ("sys.exit('no')", 1), ("raise KeyError(3)", 1)]
)
def test_a_script_runs_as_it_would_alone(tmp_path, ending, status):
    (tmp_path / "code").mkdir()
    write_script(tmp_path, "", "code/sibling.py")
    text = f"""
        import os, sys, sibling
        print(__name__, sys.argv[1:], os.path.basename(sys.argv[0]), __file__, "torch" in sys.modules)
        os.chdir("code")
        {ending}
    """
    command = [write_script(tmp_path, text, "code/script.py"), "-o", "theirs", "-m", "--help"]
    alone, captured = run_python(NEWEST, *command, cwd=tmp_path), capture(tmp_path, *command)
    assert alone.returncode == captured.returncode == status
    assert captured.stdout == alone.stdout
    assert captured.stderr.startswith(alone.stderr)
    assert "nothing was exported or compiled" in captured.stderr
    assert (tmp_path / "script.trace.json").exists()


def test_a_module_runs_as_it_would_alone(tmp_path):
    write_script(tmp_path, "import sys; print(__name__, sys.argv); sys.exit(4)", "tool.py")
    alone, captured = run_python(NEWEST, "-m", "tool", "-x", cwd=tmp_path), capture(tmp_path, "-m", "tool", "-x")
    assert (captured.returncode, captured.stdout) == (4, alone.stdout)
    assert (tmp_path / "tool.trace.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a script"),
        (["absent.py"], "absent.py: no such file"),
        (["-m", "absent.module"], "absent.module: no such module"),
        (["-o", ".", "script.py"], ".: Is a directory"),
        (["-o", "script.py", "script.py"], "script.py: will not overwrite the script"),
    ],
)
def test_bad_usage(tmp_path, arguments, message):
    write_script(tmp_path, "print('ran')")
    done = capture(tmp_path, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["script.py"]


def test_export_llm(dimscope, tmp_path):
    shape = {"dim": 32, "n_layers": 1, "n_heads": 4, "n_kv_heads": 2, "vocab_size": 64, "multiple_of": 32}
    (tmp_path / "params.json").write_text(json.dumps(shape))
    settings = ["base.params=params.json", "model.use_kv_cache=true", "model.use_sdpa_with_kv_cache=true"]
    settings += ["export.max_seq_length=16", "export.max_context_length=16", "export.output_name=llm.pte"]
    done = capture(tmp_path, "--no-verdict", "-m", "executorch.extension.llm.export.export_llm", *settings)
    assert done.returncode == 0, done.stderr

    trace = TraceJson(tmp_path / "export_llm.trace.json")
    assert trace.notes == []
    assert trace.stored(trace.json["emissions"][-1]["pte"]) == (tmp_path / "llm.pte").read_bytes()
    lane = trace.json["emissions"][-1]["methods"][0]["lane"]
    names = [step["name"] for step in trace.steps if step["lane"] == lane and "parent" not in step]
    assert (names[0], names[-1]) == ("export", "to_executorch")
    assert "(outside any pass)" not in names[names.index("to_edge") :]
    assert dimscope.json("run", trace.path)["status"] == 0


@pytest.mark.parametrize("death", ["os.abort()", "os.kill(os.getpid(), 15)", "os._exit(0)", "model(None)"])
def test_a_script_that_dies_leaves_its_finished_compiles_and_no_clean_verdict(dimscope, tmp_path, death):
    text = f"""
        import os, torch
        from executorch.exir import to_edge
        model = torch.nn.Linear(2, 2)
        to_edge(torch.export.export(model, (torch.ones(2),))).to_executorch()
        {death}
    """
    (tmp_path / "script.trace.json").write_text("an older trace")
    capture(tmp_path, "--no-verdict", write_script(tmp_path, text))
    assert len(TraceJson(tmp_path / "script.trace.json").json["emissions"]) == 1
    reply = dimscope.json("run", tmp_path / "script.trace.json")
    assert reply["status"] != 0 and reply["verdict"] != "ok"


def test_a_data_file_that_is_not_a_traces_is_kept(tmp_path):
    (tmp_path / "script.trace.data").write_text("measurements")
    done = capture(tmp_path, write_script(tmp_path, "print('ran')"))
    assert (done.returncode, done.stdout) == (2, "") and "script.trace.data" in done.stderr
    assert (tmp_path / "script.trace.data").read_text() == "measurements"
