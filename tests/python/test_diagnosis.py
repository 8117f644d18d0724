"""Captured compiles of recorded models: no error where the real program works, and the cause where it does not."""

import json

import pytest
from support import MODELS, ROOT, run_python

CORPUS = ROOT / "tests/corpus"

# Case: the worst finding's kind and pass, and words of its cause.
FAULTY = {
    "conv_only.et1.1.0": ("value-changed", "emit_program", "the bytes and the label"),
    "channels_last_constant.et1.1.0": ("value-changed", "emit_program", "the bytes and the label"),
    "conv_to_half_mul.et1.1.0": ("kernel-refuses", "MemoryFormatOpsPass", "the source asked to preserve it"),
    "transposed_constant.et1.1.0": ("kernel-refuses", None, "the weight table is (1,0)"),
    "as_strided_after_transpose.et1.6.0": ("value-changed", "ReplaceViewOpsWithViewCopyOpsPass", "as_strided"),
    "mutable_buffer_loses_initial_value.et1.6.0": ("value-changed", "emit_program", "drops the initial value"),
    "flip_channels_last.et1.6.0": ("silently-wrong", None, "the example input x was (0,2,3,1)"),
    "patch_embedding_channels_last.et1.6.0": ("silently-wrong", None, "the example input image was (0,2,3,1)"),
    "scalar_multiply_channels_last.et1.6.0": ("kernel-refuses", None, "the example input x was (0,2,3,1)"),
    "two_conds_share_memory.et1.6.0": ("memory-overlap", "MemoryPlanningPass", "still in use"),
    "sort_has_no_kernel.et1.6.0": ("missing-kernel", None, "the model uses the operator"),
}
HEALTHY = [
    *(f"{name}.et1.1.0" for name in ("convnet", "cond", "dynamic_batch")),
    *(f"{name}.et1.6.0" for name in ("conv_clone_add", "convnet_bf16", "convnet_int8", "map", "mutated_input")),
    *(f"{name}.et1.6.0" for name in ("nested_io", "dynamic_size_arithmetic", "xnnpack_convnet_int8")),
]


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traces")
    cases = [name.split(".et") for name in (*FAULTY, *HEALTHY)]
    tables = [CORPUS / f"cases_{table}.py" for table in ("layout", "reported", "features")]
    for release in {release for _, release in cases}:
        names = [name for name, own in cases if own == release]
        done = run_python(release, CORPUS / "record_traces.py", *tables, "--out", folder, "--only", *names)
        assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture
def diagnose(dimscope, traces):
    def run(name):
        reply = dimscope.json("run", traces / name / "model.trace.json", "--inputs", MODELS / name / "io.npz")
        assert reply["verdict"] == json.loads((MODELS / name / "expected.json").read_text())["verdict"]
        return [finding for finding in reply["findings"] if finding["severity"] != "note"]

    return run


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_gets_its_cause(diagnose, name):
    kind, culprit, words = FAULTY[name]
    worst = diagnose(name)[0]
    assert (worst["severity"], worst["kind"], worst["pass"]) == ("error", kind, culprit)
    assert words in worst["cause"]
    assert worst["next"]


@pytest.mark.parametrize("name", HEALTHY)
def test_a_working_program_is_checked_in_full_and_gets_no_warning(diagnose, name):
    assert diagnose(name) == []
