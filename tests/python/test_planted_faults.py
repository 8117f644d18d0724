"""Faults planted among harmless passes: `run` gives the real verdict, and blames the faulty pass and no other."""

import json

import pytest
from support import RELEASES, ROOT, SCRIPTS, run_python

OUTSIDE = "(outside any pass)"

# Case: the worst finding's severity and kind, its pass, and part of the name of its node.
BLAME = {
    "layout_in_transform": ("error", "kernel-refuses", "LeaveChannelsLast", "to_dim_order_copy"),
    "layout_in_retracing_pass": ("error", "kernel-refuses", "LeaveChannelsLastRetracing", "to_dim_order_copy"),
    "layout_in_config": ("error", "kernel-refuses", "LeaveChannelsLast", "to_dim_order_copy"),
    "layout_under_copied_val": ("error", "kernel-refuses", "HideChannelsLast", "to_dim_order_copy"),
    "layout_before_edge": ("error", "kernel-refuses", "CloneToChannelsLast", "clone"),
    "layout_by_rewiring": ("error", "kernel-refuses", "SkipTheWayBack", "to_dim_order_copy"),
    "layout_of_input": ("error", "kernel-refuses", "RelabelInput", "x"),
    "layout_lost": ("error", "kernel-refuses", "MakeOneContiguous", "to_dim_order_copy"),
    # One release's retrace raises where the other's runtime is silently wrong.
    "layout_before_view": ("error", "silently-wrong pass-failed", "LeaveChannelsLastBeforeView", "to_dim_order_copy"),
    "val_dropped": ("error", "missing-val", "DropVal", "sigmoid"),
    "val_dropped_and_repaired": ("warning", "missing-val", "DropVal", "sigmoid"),
    "val_never_set": ("error", "missing-val", "InsertWithoutVal", "relu"),
    "val_copied": ("warning", "stale-val", "CopyVal", "sigmoid"),
    "val_layout_edited": ("warning", "stale-val", "EditValLayout", "sigmoid"),
    "val_dtype_edited": ("error", "stale-val", "EditValDtype", "sigmoid"),
    "val_edited_before_edge": ("warning", "stale-val", "EditConvVal", "conv2d"),
    "val_of_input_dropped": ("error", "missing-val", "DropInputVal", "x"),
    "val_of_weight_edited": ("error", "stale-val", "EditWeightVal", "weight"),
    "spec_order_edited": ("error", "kernel-refuses", "EditSpec", "sigmoid"),
    "spec_sizes_edited": ("error", "kernel-refuses", "EditSpecSizes", "sigmoid"),
    "spec_dropped": ("error", "missing-spec", "DropSpec", "sigmoid"),
    "spec_shared": ("error", "value-changed memory-overlap", "ShareSpec", ""),
    "memory_shared": ("error", "memory-overlap", "ShareBytes", ""),
    "swap_in_transform": ("error", "value-changed", "SwapOperands", "sub"),
    "swap_by_function": ("error", "value-changed", "swap_operands", "sub"),
    "swap_before_edge": ("error", "value-changed", "SwapOperands", "sub"),
    "swap_before_second_export": ("error", "value-changed", "SwapOperands", "sub"),
    "swap_outside_any_pass": ("error", "value-changed", OUTSIDE, "sub"),
    "swap_before_xnnpack": ("error", "value-changed", "SwapOperands", "sub"),
    "swap_after_quantization": ("error", "value-changed", "SwapOperands", "sub"),
    "swap_inside_backend": ("error", "value-changed", "SwapOperands", "sub"),
    "swap_in_branch": ("error", "value-changed", "SwapInBranch", "sub"),
    "swap_in_buffer_update": ("error", "value-changed", "SwapOperands", "sub"),
    "swap_before_custom_operator": ("error", "value-changed", "SwapOperands", ""),
    "outputs_swapped": ("error", "value-changed", "SwapOutputs", "output"),
    "permute_undone_wrongly": ("error", "value-changed", "UndoPermuteWrongly", "permute"),
    "dim_changed": ("error", "value-changed", "ChangeDim", "softmax"),
    "operator_changed": ("error", "value-changed", "ChangeOperator", "cos"),
    "epsilon_changed": ("error", "value-changed", "ChangeEpsilon", "batch_norm"),
    "node_dropped": ("error", "value-changed", "DropRelu", "convolution"),
    "node_inserted": ("error", "value-changed", "ClampRelu", "hardtanh"),
    "constant_added": ("error", "value-changed", "AddWrongConstant", "add"),
    "dtype_left_changed": ("error", "value-changed pass-failed", "LeaveIntegers", "to_dim_order_copy"),
    "swap_with_dynamic_batch": ("error", "value-changed", "SwapOperands", "sub"),
    "index_out_of_range": ("error", "kernel-refuses", "ShiftIndices", "embedding"),
    "weight_folded_wrongly": ("error", "value-changed", "FoldNormWrongly", "convolution"),
    "weight_edited_in_place": ("error", "value-changed", "TransposeWeightInPlace", "convolution"),
    "weight_edited_outside_any_pass": ("error", "value-changed", OUTSIDE, ""),
    "fault_unseen_on_example": ("warning", "value-changed", "DropRelu", "tanh"),
    "fault_among_unknown_operators": ("error", "value-changed", "ChangeDim", "softmax"),
    "pass_raises": ("error", "pass-failed", "Raise", "sigmoid"),
    "pass_misuses_fx": ("error", "pass-failed", "EraseUsedNode", ""),
    "shapes_broken": ("error", "stale-val", "BreakShapes", "view_copy"),
    "order_broken": ("error", "pass-failed", "MoveBeforeItsInput", "sigmoid"),
    "operator_without_kernel": ("error", "missing-kernel", "UseOperatorWithoutKernel", ""),
    "operator_without_out_variant": ("error", "pass-failed", "UseOperatorWithoutOutVariant", "halve"),
    "layout_then_rewrite": ("error", "kernel-refuses", "LeaveChannelsLast", "to_dim_order_copy"),
    "square_permutes_dropped": ("error", "value-changed", "DropSquarePermutes", ""),
    "getitems_merged": ("error", "value-changed", "MergeGetitems", ""),
    "cat_reversed": ("error", "value-changed", "ReverseCat", "cat"),
    "bias_dropped": ("error", "value-changed", "DropBias", "mm"),
    "zero_point_shifted": ("error", "value-changed", "ShiftZeroPoint", "dequantize"),
    "zero_point_disregarded": ("warning", "value-changed", "ShiftZeroPoint", "dequantize"),
    "swap_after_four_bit_linear": ("error", "value-changed", "SwapOperands", "sub"),
    "swap_after_sort": ("error", "value-changed", "SwapOperands", "sub"),
    "swap_in_scan": ("error", "value-changed", "SwapInBranch", "sub"),
    "write_back_dropped": ("error", "value-changed", "DropWriteBack", ""),
    "size_frozen": ("warning", "value-changed", "DivideByExampleSize", ""),
    "size_specialised": ("warning", "kernel-refuses", "SpecialiseBatch", "x"),
    "bound_understated": ("error", "kernel-refuses", "UnderstateBound", "sin"),
    "planned_past_the_arena": ("error", "load-refused", "PlanPastTheArena", ""),
    "dim_repeated_in_spec": ("error", "load-refused", "RepeatDim", "sigmoid"),
    "swap_in_second_method": ("error", "value-changed", "SwapOperands", "sub"),
    "fault_inside_undone_swap": ("error", "value-changed", "ChangeDim", "softmax"),
}

# One call of the real runtime is no oracle here: it lacks the backend, shows a wrong buffer only in the next call,
# and is of one method.
WRONG_UNSEEN = (
    "swap_inside_backend",
    "swap_in_buffer_update",
    "write_back_dropped",
    "swap_in_second_method",
    "xnnpack_after_bystander",
    "emitter_after_bystander",
)
HARMLESS = ("harmless", "harmless_fold", "harmless_swap_undone", "harmless_attention", "harmless_after_quantization")


@pytest.fixture(scope="module", params=RELEASES)
def planted(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    done = run_python(request.param, SCRIPTS / "planted/capture_all.py", folder)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture
def diagnose(dimscope, planted):
    def run(name, command="run"):
        reply = dimscope.json(command, planted / name / "model.trace.json")
        real = json.loads((planted / name / "real.json").read_text())
        if command == "run" and real["verdict"] is not None:  # Some compiles stop short of a program.
            assert reply["verdict"] == ("wrong" if name in WRONG_UNSEEN else real["verdict"]), real
        return [finding for finding in reply["findings"] if finding["severity"] != "note"]

    return run


@pytest.mark.parametrize("name", BLAME)
def test_the_faulty_pass_is_blamed(diagnose, name):
    severity, kinds, culprit, node = BLAME[name]
    findings = diagnose(name)
    worst = findings[0]
    assert (worst["severity"], worst["pass"]) == (severity, culprit)
    assert worst["kind"] in kinds.split()
    assert node in (worst["node"] or "")
    assert worst["cause"] and worst["next"]
    assert culprit == OUTSIDE or worst["pass_source"].startswith(("faults.py:", "subtle_faults.py:"))
    assert {finding["pass"] for finding in findings} <= {culprit, None}
    assert sum(finding["severity"] == "error" for finding in findings) <= 1


# One case for each rule of blame. tests/cpp/passes/rules_test.cpp has those that no real compile shows on request.
RULES = {
    "size_specialised": "size-frozen",
    "index_out_of_range": "broke-the-graph",
    "spec_order_edited": "believed-bad-meta",
    "dim_repeated_in_spec": "believed-bad-meta",
    "memory_shared": "memory-plan",
    "planned_past_the_arena": "memory-plan",
    "layout_in_transform": "layout-from-pass",
    "rewrite_of_mixed_inputs": "layout-from-model",
    "operator_without_kernel": "made-the-call",
    "refusal_of_xnnpack": "backend",
    "val_copied": "left-bad-meta",
    "val_dropped": "left-bad-meta",
    "operator_without_out_variant": "made-the-call",
    "pass_raises": "raised",
    "swap_in_transform": "changed-values",
    "fault_of_xnnpack": "serializer",
    "emitter_after_bystander": "emitter",
    # The releases meet these faults in different places.
    "layout_before_view": "changed-operand layout-from-pass",
    "spec_shared": "ran-on-specs memory-plan",
}


@pytest.mark.parametrize("name", RULES)
def test_the_rule_that_answers(diagnose, name):
    assert diagnose(name)[0]["cause_kind"] in RULES[name].split()


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_passes_are_not_blamed(diagnose, name):
    assert diagnose(name) == []


@pytest.mark.parametrize("name", ["remedy_retrace", "remedy_relabel", "remedy_initialize"])
def test_the_next_step_works_in_the_real_runtime(diagnose, name):
    assert diagnose(name) == []


def test_a_weight_whose_layout_a_pass_changed(diagnose):
    worst, *others = diagnose("layout_of_weight")
    assert (worst["kind"], worst["pass"], worst["node"]) == ("kernel-refuses", "RelayWeight", "p_second_weight")
    assert {finding["pass"] for finding in others} <= {"emit_program"}  # 1.1.0 also stores such a weight wrongly


def test_a_pass_that_only_rewrites_the_failing_node_is_not_blamed(diagnose):
    [finding] = diagnose("rewrite_of_mixed_inputs")
    assert (finding["kind"], finding["pass"]) == ("kernel-refuses", None)
    assert "example input" in finding["cause"]


def test_two_faults_are_two_findings(diagnose):
    assert [finding["pass"] for finding in diagnose("two_faults")] == ["SwapOperands", "ChangeDim"]


def test_misplaced_values_are_named_with_their_permutation(diagnose):
    assert (
        "the right values in the wrong places: permuted by (0,1,3,2)" in diagnose("permute_undone_wrongly")[0]["cause"]
    )


def test_a_fault_between_passes_that_use_a_custom_operator_is_pinned(diagnose):
    assert diagnose("fault_among_unknown_operators")[0]["pass"] == "ChangeDim"


def test_a_change_hidden_in_a_custom_operator_is_found_by_its_body(diagnose):
    [finding] = diagnose("fault_in_unknown_operator")
    assert finding["pass"] == "HideInCustomOperator" and not finding["suspects"]


def test_a_backend_that_miscompiles_is_blamed_and_not_the_passes_before_it(diagnose):
    assert [(finding["kind"], finding["pass"]) for finding in diagnose("fault_of_xnnpack")] == [
        ("value-changed", "SoftmaxVisitor")
    ]


@pytest.mark.parametrize(
    ("name", "culprit"),
    [("xnnpack_after_bystander", "SoftmaxVisitor"), ("emitter_after_bystander", "emit_program")],
)
def test_a_backend_that_we_cannot_run_is_not_blamed_for_wrong_values(diagnose, name, culprit):
    worst, unchecked = diagnose(name)
    assert (worst["kind"], worst["pass"], unchecked["kind"]) == ("value-changed", culprit, "unchecked")
    assert "Bystander" not in worst["cause"]


def test_a_function_that_is_called_directly_is_named(diagnose):
    assert "an edit by swap_operands() outside any pass" in diagnose("swap_outside_any_pass")[0]["message"]


def test_a_backend_is_blamed_for_a_blob_that_it_refuses_itself(diagnose):
    [finding] = diagnose("refusal_of_xnnpack")
    assert (finding["kind"], finding["pass"]) == ("kernel-refuses", "XnnpackBackend")


def test_an_edited_spec_needs_no_run(diagnose):
    findings = diagnose("spec_order_edited", "check")
    assert [(finding["kind"], finding["pass"]) for finding in findings] == [
        ("kernel-refuses", "EditSpec"),
        ("spec-differs-from-val", "EditSpec"),
    ]


def test_quantization_is_a_note_beside_a_later_fault(dimscope, planted):
    findings = dimscope.json("run", planted / "swap_after_quantization/model.trace.json")["findings"]
    [note] = [finding for finding in findings if finding["pass"] == "convert_pt2e"]
    assert (note["kind"], note["severity"]) == ("value-changed", "note")
    decibels = float(note["message"].partition(" dB")[0].split()[-1])
    assert 15 < decibels < 80, "the pass's fault is not held against the quantizer"


def test_a_replay_warns_of_options_that_it_lacks(dimscope, planted):
    assert "out of its memory plan" in dimscope("replay", planted / "harmless_option/model.trace.json").stdout
    assert "default options" not in dimscope("replay", ROOT / "assets/examples/conv_clone.trace.json").stdout
