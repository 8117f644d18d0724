"""dimscope replay, judged by the real compiler's programs and the real runtime."""

import json

import pytest
from support import MODELS, ROOT, run_python

CLONE_FAULT = MODELS / "conv_clone_add.et1.1.0/model.pt2"
EXAMPLES = ROOT / "assets/examples"
REPLAYED_EXAMPLES = {
    "The fix that shipped": "value-changed",
    "The fix that was rejected": "spec-differs-from-val",
    "One channel, by label": "kernel-refuses",
    "One channel, ignoring size-1 dims": None,
    "One pixel, by strides": "kernel-refuses",
    "One pixel, ignoring size-1 dims": None,
    "Length 3, fused with no val": "missing-val",
    "Length 3, fused with a val": None,
    "Length 5, no guards": None,
    "Length 5, length must equal the kernel": None,
    "Length 5, length at least the kernel": None,
}


def kinds(reply):
    return {finding["kind"] for finding in reply["findings"]}


def test_every_straight_line_model(dimscope):
    done = run_python("1.6.0", ROOT / "tests/corpus/score_compiler.py", "replay", dimscope.path, MODELS)
    assert done.returncode == 0, done.stdout + done.stderr


def test_opening_a_pt2_replays_it_for_the_chosen_release(dimscope):
    old = dimscope.json("check", CLONE_FAULT, "--executorch", "1.1.0")
    assert (old["verdict"], old["instruction"], old["findings"][0]["pass"]) == ("error", 2, "MemoryFormatOpsPass")
    assert dimscope.json("run", CLONE_FAULT)["verdict"] == "ok"


def test_a_replayed_trace_opens_like_a_captured_one(dimscope, tmp_path):
    trace = tmp_path / "replayed.json"
    dimscope.json("replay", CLONE_FAULT, "--executorch", "1.1.0", "--trace", trace)
    changes = dimscope.json("diff", trace, "--pass", "MemoryFormatOpsPass")["changes"]
    assert ([0, 2, 3, 1], [0, 1, 2, 3]) in [(c["before"], c["after"]) for c in changes if c["field"] == "val.dim_order"]
    assert dimscope.json("run", trace)["verdict"] == "error"
    assert "kernel-refuses" not in kinds(dimscope.json("replay", trace, "--variant", "MemoryFormatOpsPass=preserve"))


def test_a_replay_that_stops_names_the_cause_and_keeps_its_stages(dimscope, tmp_path):
    source, trace, program = MODELS / "cond.et1.6.0/model.pt2", tmp_path / "so_far.json", tmp_path / "model.pte"
    done = dimscope("replay", source, "--trace", trace, "--emit", program)
    assert done.returncode == 2
    assert "higher_order::cond" in done.stderr
    assert not program.exists()
    for file in (source, trace):
        reply = dimscope.json("check", file)
        assert (reply["verdict"], kinds(reply)) == ("unknown", {"unchecked"})


@pytest.mark.parametrize(("title", "kind"), REPLAYED_EXAMPLES.items())
def test_an_example_shows_what_it_says(dimscope, title, kind):
    example = next(e for e in json.loads((EXAMPLES / "index.json").read_text())["examples"] if e["title"] == title)
    options = [f"--{name}={example[name]}" for name in ("executorch", "rule") if name in example]
    options += [f"--variant={variant}" for variant in example.get("variants", [])]
    reply = dimscope.json("replay", EXAMPLES / example["file"], *options)
    if kind:
        assert kind in kinds(reply)
    else:
        assert reply["status"] == 0, reply["findings"]
