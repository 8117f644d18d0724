"""What was not delegated, what is large and what is slow; and how a diff sums two compiles up."""

import json
import shutil
import subprocess

import pytest
from support import FIXTURES, MODELS, SCRIPTS, run_python

TRACES = FIXTURES / "traces"
TOPK_LINE = next(n for n, line in enumerate((SCRIPTS / "partitioned.py").open(), 1) if ".topk(" in line)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """The folder of a compile of partitioned.py, which lies in the folder "tools" of a git repository."""
    folders = {}

    def compile_for(backend, release="1.6.0"):
        if (backend, release) not in folders:
            folder = folders[backend, release] = tmp_path_factory.mktemp(backend)
            subprocess.run(["git", "init", "--quiet", folder], check=True)
            (folder / "tools").mkdir()
            shutil.copy(SCRIPTS / "partitioned.py", folder / "tools")
            arguments = ["-m", "dimscope", "--no-verdict", "-o", "trace.json", "tools/partitioned.py", backend]
            done = run_python(release, *arguments, cwd=folder)
            assert done.returncode == 0, done.stderr
        return folders[backend, release]

    return compile_for


@pytest.mark.parametrize(
    ("backend", "reason"),
    [("xnnpack", "no rule for the operator"), ("vulkan", "no operator implementation"), ("tosa", "rank-2 input")],
)
def test_an_operator_that_was_left_out_has_its_reason_and_its_line(dimscope, compiled, backend, reason):
    trace = compiled(backend) / "trace.json"
    (method,) = dimscope.json("info", trace)["methods"]
    left_out = [each for each in method["not_delegated"] if each["operator"] == "aten::topk"]
    assert [(each["source"], each["cuts"]) for each in left_out] == [(f"partitioned.py:{TOPK_LINE}", True)] * 2
    assert all(reason in each["reason"] for each in left_out)
    assert not any("linear" in each["operator"] for each in method["not_delegated"])
    assert any(reason in line and "2 cuts" in line for line in dimscope("info", trace).stdout.splitlines())


@pytest.mark.parametrize("backend", ["xnnpack", "vulkan"])
def test_weights_inside_delegates_have_their_names_and_sizes(dimscope, compiled, backend):
    weights = dimscope.json("info", compiled(backend) / "trace.json")["weights"]
    sizes = {weight["name"]: weight["bytes"] for weight in weights if weight["delegate"]}
    assert (sizes["0.mix.weight"], sizes["1.up.weight"]) == (16 * 48 * 4, 16 * 32 * 4)
    assert [weight["bytes"] for weight in weights] == sorted((weight["bytes"] for weight in weights), reverse=True)
    bare = dimscope.json("info", compiled(backend) / "model.pte")["weights"]
    assert [weight["bytes"] for weight in bare] == [weight["bytes"] for weight in weights]


def test_a_trace_that_lacks_the_reasons_says_so(dimscope):
    (method,) = dimscope.json("info", TRACES / "arm_tosa_int.et1.6.0.trace.json")["methods"]
    assert {each["reason"].partition(";")[0] for each in method["not_delegated"]} == {
        "this trace does not hold the partitioner's reasons"
    }


def test_an_upgrade_is_summed_up_in_ten_lines(dimscope, compiled):
    traces = [compiled("xnnpack", release) / "trace.json" for release in ("1.1.0", "1.6.0")]
    overview = dimscope.json("diff", *traces)["overview"]
    assert (overview["outputs_agree"], overview["verdict"]) == (True, ["ok", "ok"])
    assert overview["bytes"] == [trace.with_name("model.pte").stat().st_size for trace in traces]
    assert overview["partitions"] == [len(dimscope.json("info", trace)["methods"][0]["delegates"]) for trace in traces]
    head = "\n".join(dimscope("diff", *traces).stdout.splitlines()[:10])
    assert "The outputs agree" in head and "Partitions" in head


def test_sarif_paths_start_at_the_repositorys_root(dimscope, compiled, tmp_path):
    trace = shutil.copy(compiled("vulkan") / "trace.json", tmp_path)
    dimscope("check", trace, "-o", tmp_path / "found.sarif")
    results = json.loads((tmp_path / "found.sarif").read_text())["runs"][0]["results"]
    places = [result["locations"][0]["physicalLocation"] for result in results]
    assert {place["artifactLocation"]["uri"] for place in places} == {"tools/partitioned.py"}
    assert all(place["region"]["startLine"] >= 1 for place in places)


def test_an_output_that_is_only_a_mutated_input_is_marked(dimscope):
    (method,) = dimscope.json("info", MODELS / "mutated_input.et1.6.0/model.pte")["methods"]
    assert [output.get("mutated_input") for output in method["outputs"]] == ["input0", None]


def test_the_tensors_at_the_peak_add_up_to_it(dimscope):
    (method,) = dimscope.json("info", TRACES / "conv_clone.et1.6.0.trace.json")["methods"]
    (peak,) = method["memory"]["peaks"]
    assert peak["bytes"] == sum(tensor["bytes"] for tensor in peak["live"]) == 3 * 16 * 8 * 8 * 4
    assert [one["name"] for one in method["inputs"]] == ["x"]


def test_a_devices_time_is_given_by_module(dimscope):
    dump = FIXTURES / "etdump/conv_clone_add.etdp"
    (method,) = dimscope.json("info", TRACES / "conv_clone.et1.6.0.trace.json", "--etdump", dump)["methods"]
    convolution = dimscope.json("info", dump)["device"]["instructions"][0]
    seconds = {module["name"]: module["seconds"] for module in method["time"]["modules"]}
    assert seconds["conv"] == pytest.approx(convolution["ticks"] / convolution["calls"] / 1e9)


def test_a_trace_shows_as_its_report_in_a_notebook(tmp_path):
    code = f"""
import dimscope, runpy
with dimscope.capture("trace.json") as trace:
    runpy.run_path({str(SCRIPTS / "conv_clone.py")!r}, run_name="__main__")
print(trace._repr_html_())
"""
    shown = run_python("1.6.0", "-c", code, cwd=tmp_path).stdout
    assert shown.count("<") == 2 and '<iframe sandbox="allow-scripts"' in shown
    assert "MemoryFormatOpsPass" in shown
