"""`dimscope diff` on real compiles."""

import pytest
from support import FIXTURES, MODELS

pytestmark = pytest.mark.quick

CONTIGUOUS, CHANNELS_LAST = [0, 1, 2, 3], [0, 2, 3, 1]


def trace(name):
    return FIXTURES / f"traces/{name}.trace.json"


OLD, NEW = trace("conv_clone.et1.1.0"), trace("conv_clone.et1.6.0")


def orders(reply, field, node="clone"):
    return [(c["before"], c["after"]) for c in reply["changes"] if c["field"] == field and node in c["node"]]


def test_a_pass_shows_the_layout_that_it_changed(dimscope):
    reply = dimscope.json("diff", OLD, "--pass", "MemoryFormatOpsPass")
    assert reply["status"] == 1
    assert orders(reply, "val.dim_order") == [(CHANNELS_LAST, CONTIGUOUS)]
    assert {c["change"] for c in reply["changes"]} == {"changed"}
    assert "val.dim_order (0,2,3,1) -> (0,1,2,3)" in dimscope("diff", OLD, "--pass", "MemoryFormatOpsPass").stdout


def test_the_fixed_pass_changes_no_layout(dimscope):
    assert orders(dimscope.json("diff", NEW, "--pass", "MemoryFormatOpsPass"), "val.dim_order", node="") == []


def test_an_idle_pass_is_no_difference(dimscope):
    reply = dimscope.json("diff", OLD, "--pass", "NormalizeTransposePass")
    assert (reply["status"], reply["changes"]) == (0, [])


def test_a_range_follows_nodes_through_their_renamings(dimscope):
    reply = dimscope.json("diff", OLD, "--from", "export", "--to", "SpecPropPass")
    assert orders(reply, "val.dim_order") == [(CHANNELS_LAST, CONTIGUOUS)]
    assert orders(reply, "spec.dim_order") == [(None, CONTIGUOUS)]
    assert {c["change"] for c in reply["changes"]} == {"changed"}


def test_two_releases_part_at_the_pass_that_was_fixed(dimscope):
    reply = dimscope.json("diff", OLD, NEW)
    assert (reply["status"], reply["parts_at"]) == (1, "MemoryFormatOpsPass")
    there = {"changes": [c for c in reply["changes"] if c["pass"] == "MemoryFormatOpsPass"]}
    assert orders(there, "val.dim_order") == [(CONTIGUOUS, CHANNELS_LAST)]
    assert {c["change"] for c in reply["changes"]} == {"changed"}


def test_two_traces_can_be_compared_at_one_pass(dimscope):
    assert orders(dimscope.json("diff", OLD, NEW, "--pass", "OpReplacePass"), "val.dim_order") == []
    assert orders(dimscope.json("diff", OLD, NEW, "--pass", "SpecPropPass"), "spec.dim_order") == [
        (CONTIGUOUS, CHANNELS_LAST)
    ]


def test_a_backends_own_layouts_are_shown(dimscope):
    reply = dimscope.json("diff", trace("vulkan_convnet.et1.6.0"), "--pass", "TagMemoryMetaPass")
    chosen = [c["after"] for c in reply["changes"] if "etvk_node_repr" in c["field"]]
    assert any("CHANNELS_PACKED" in layout for layout in chosen)


def test_two_programs(dimscope):
    reply = dimscope.json("diff", *(MODELS / f"conv_clone_add.et{v}/model.pte" for v in ("1.1.0", "1.6.0")))
    assert orders(reply, "spec.dim_order") == [(CONTIGUOUS, CHANNELS_LAST)]
    assert {c["change"] for c in reply["changes"]} == {"changed"}


def test_a_model_in_two_layouts_keeps_its_nodes(dimscope):
    reply = dimscope.json(
        "diff", MODELS / "resnet.et1.6.0/model.pte", MODELS / "resnet_channels_last.et1.6.0/model.pte"
    )
    assert not [c for c in reply["changes"] if c["change"] != "changed" and "convolution" in c["node"]]
    assert set(map(str, orders(reply, "spec.dim_order", node="convolution"))) == {str((CONTIGUOUS, CHANNELS_LAST))}


@pytest.mark.parametrize(("release", "remarks"), [("1.1.0", ["same values, permuted"]), ("1.6.0", [])])
def test_an_exported_graph_reveals_a_weight_stored_in_the_wrong_order(dimscope, release, remarks):
    case = MODELS / f"channels_last_conv_weight.et{release}"
    reply = dimscope.json("diff", case / "model.pt2", case / "model.pte")
    assert [c["remark"] for c in reply["changes"] if c["field"] == "data"] == remarks


def test_an_exported_graph_and_its_program(dimscope):
    case = MODELS / "conv_clone_add.et1.1.0"
    assert orders(dimscope.json("diff", case / "model.pt2", case / "model.pte"), "dim_order") == [
        (CHANNELS_LAST, CONTIGUOUS)
    ]


def test_an_exported_graph_alone_is_replayed(dimscope):
    graph = MODELS / "conv_clone_add.et1.1.0/model.pt2"
    reply = dimscope.json("diff", graph, "--executorch", "1.1.0", "--pass", "MemoryFormatOpsPass")
    assert orders(reply, "val.dim_order") == [(CHANNELS_LAST, CONTIGUOUS)]


def test_no_file_differs_from_itself(dimscope):
    programs = [
        MODELS / f"{name}.et1.6.0/model.pte" for name in ("llama", "vit_xnnpack", "cond", "map", "llm_kv_cache")
    ]
    for file in [*programs, *(FIXTURES / "traces").glob("*.trace.json")]:
        reply = dimscope.json("diff", file, file)
        assert (reply["status"], reply["changes"], reply["parts_at"]) == (0, [], None), file


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([OLD, "--pass", "MemoryFormat"], "did you mean MemoryFormatOpsPass"),
        ([OLD, "--pass", "MemoryFormatOpsPass#2"], "ran 1 time"),
        ([OLD, NEW, "--method", "backward"], "backward"),
        ([MODELS / "cond.et1.6.0/model.pte"], "give a second file"),
        ([OLD, "absent.pte"], "absent.pte"),
    ],
)
def test_bad_usage_is_one_line(dimscope, args, cause):
    done = dimscope("diff", *args)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert cause in done.stderr


def test_alike_changes_are_one_group_and_layouts_come_first(dimscope):
    reply = dimscope.json(
        "diff", *(MODELS / f"{name}.et1.6.0/model.pte" for name in ("resnet", "resnet_channels_last"))
    )
    first = reply["groups"][0]
    assert (first["field"], first["before"], first["after"]) == ("spec.dim_order", CONTIGUOUS, CHANNELS_LAST)
    alike = [
        c for c in reply["changes"] if all(c[key] == first[key] for key in ("operator", "field", "before", "after"))
    ]
    assert len(first["nodes"]) > 10 and first["nodes"] == [c["node"] for c in alike]
    assert sum(len(group["nodes"]) for group in reply["groups"]) == len(reply["changes"])
    kinds = [group["bookkeeping"] for group in reply["groups"]]
    assert kinds == sorted(kinds)


@pytest.mark.parametrize(
    ("before", "after", "verdicts", "agree"),
    [
        ("conv_clone_add.et1.1.0", "conv_clone_add.et1.6.0", ["error", "ok"], None),
        ("convnet.et1.1.0", "convnet.et1.6.0", ["ok", "ok"], True),
        ("conv_only.et1.1.0", "conv_only.et1.6.0", ["ok", "ok"], False),  # 1.1.0 stores the weight in another order.
        ("conv_only.et1.6.0", "conv_clone_add.et1.6.0", ["ok", "ok"], False),
        ("conv_only.et1.6.0", "llama.et1.6.0", ["ok", "ok"], None),
    ],
)
def test_the_overview_says_whether_the_outputs_agree(dimscope, before, after, verdicts, agree):
    overview = dimscope.json("diff", MODELS / before / "model.pte", MODELS / after / "model.pte")["overview"]
    assert (overview["verdict"], overview["outputs_agree"]) == (verdicts, agree)
