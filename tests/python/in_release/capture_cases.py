"""Capture under the real compiler. test_capture.py runs this file in each release's own Python."""

import copy
import functools
import gc
import random
import runpy
import threading
import weakref
from pathlib import Path

import dimscope
import pytest
import torch
from cases_features import int8
from dimscope import _snapshots
from dimscope._data_file import DataFile
from executorch.exir import ExecutorchBackendConfig, to_edge
from executorch.exir.backend.backend_details import BackendDetails, PreprocessResult
from executorch.exir.backend.canonical_partitioners.all_node_partitioner import AllNodePartitioner
from executorch.exir.dialects._ops import ops as exir_ops
from executorch.exir.pass_base import ExportPass, PassResult
from executorch.exir.passes.spec_prop_pass import SpecPropPass
from record_models import VERSION
from record_traces import compile_case
from support import MODELS, ROOT
from torch import nn
from torch.export import export
from trace_json import TraceJson

ATEN = exir_ops.edge.aten
OUTSIDE = "(outside any pass)"


@functools.cache
def case(name):
    files = (ROOT / f"tests/corpus/cases_{group}.py" for group in ("layout", "features", "reported"))
    return next(cases[name] for cases in (runpy.run_path(str(file))["CASES"] for file in files) if name in cases)


@pytest.fixture
def captured(tmp_path, monkeypatch):
    """Calls a function under capture, with our own faults raised, and gives the trace."""
    monkeypatch.setenv("DIMSCOPE_STRICT", "1")

    def run(work, **options):
        with dimscope.capture(tmp_path / "test.json", **options):
            run.result = work()
        return TraceJson(tmp_path / "test.json")

    return run


class Small(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 3)

    def forward(self, x):
        return self.linear(x).relu()


def exported():
    torch.manual_seed(0)
    return export(Small(), (torch.randn(2, 4),))


def find(graph_module, target):
    return next(node for node in graph_module.graph.nodes if node.target == target)


def floats(trace, key):
    return torch.frombuffer(bytearray(trace.tensor_bytes(key)), dtype=torch.float32)


def relu_to_tanh(graph_module):
    relu = find(graph_module, ATEN.relu.default)
    with graph_module.graph.inserting_after(relu):
        tanh = graph_module.graph.call_function(ATEN.tanh.default, relu.args)
    tanh.meta = dict(relu.meta)
    relu.replace_all_uses_with(tanh)
    graph_module.graph.erase_node(relu)
    return PassResult(graph_module, True)


class ReluToTanh(ExportPass):
    def call_operator(self, op, args, kwargs, meta):
        return super().call_operator(ATEN.tanh.default if op == ATEN.relu.default else op, args, kwargs, meta)


def test_bytes_are_the_same_with_stack_traces_and_quantization(captured):
    """First in the file, so that the plain compiles run before any hook is installed."""
    compiles = [
        lambda: to_edge(exported()).to_executorch(ExecutorchBackendConfig(emit_stacktrace=True)).buffer,
        lambda: compile_case(lambda: int8(nn.Conv2d(2, 2, 1), (torch.randn(1, 2, 3, 3),), xnnpack=True)).buffer,
    ]
    for work, plain in zip(compiles, [work() for work in compiles]):
        trace = captured(work)
        assert captured.result == plain
        assert trace.stored(trace.json["emissions"][0]["pte"]) == plain

    assert trace.step("convert_pt2e")["kind"] == "quantizer"
    assert trace.parent_of("_fuse_conv_bn_") == "prepare_pt2e"
    assert "XNNPACKQuantizer" in trace.changed_by()
    assert [lane["kind"] for lane in trace.lanes].count("method") == 1
    before, after = (step["example"]["results"] for step in trace.steps if step["kind"] == "exporter")
    assert before != after

    backend = next(step for step in trace.steps if step["kind"] == "backend")
    assert (backend["name"], trace.lanes[backend["lane"]]["kind"]) == ("XnnpackBackend", "partition")
    assert "XNN_NHWC_NODE" in trace.text
    delegated = next(iter(trace.subgraphs(trace.step("emit_program")["after"]).values()))
    assert any(node.get("constant") for node in trace.nodes(delegated))


@pytest.mark.parametrize("name", ["conv_clone_add", "cond", "dynamic_batch", "mutable_buffer", "two_methods"])
def test_bytes_are_those_recorded_without_capture(captured, name):
    trace = captured(lambda: compile_case(case(name)).buffer)
    assert captured.result == (MODELS / f"{name}.et{VERSION}/model.pte").read_bytes()
    assert trace.notes == []
    assert OUTSIDE not in trace.names
    assert str(ROOT) not in trace.text
    assert "site-packages" not in trace.text

    last = trace.steps[trace.json["emissions"][0]["methods"][-1]["step"]]["after"]
    if name == "cond":
        sine = trace.node(trace.subgraphs(trace.steps[0]["after"])["true_graph_0"], "sin")
        assert sine["id"] in trace.json["emissions"][0]["methods"][0]["instruction_nodes"]
    if name == "dynamic_batch":
        val, spec = (trace.node(last, "gelu")[key] for key in ("val", "spec"))
        assert (val["sizes"], spec["sizes"], spec["dynamism"]) == ([4, 20], [9, 20], "bounded")
        assert val["symbolic"][0].startswith("s")
    if name == "mutable_buffer":
        assert trace.nodes(last)[-1]["mutates"] == ["cache", ""]
        assert not any(trace.tensor_bytes(trace.node(last, "cache")["constant"]))
    if name == "two_methods":
        methods = trace.json["emissions"][0]["methods"]
        assert [trace.lanes[method["lane"]]["name"] for method in methods] == ["classify", "forward"]


class CallableObject:
    def __call__(self, graph_module):
        return relu_to_tanh(graph_module)


@torch.no_grad()
def decorated(graph_module):
    return relu_to_tanh(graph_module)


@pytest.mark.parametrize(
    ("candidate", "name", "line"),
    [
        (ReluToTanh(), "ReluToTanh", "class ReluToTanh(ExportPass):"),
        (relu_to_tanh, "relu_to_tanh", "def relu_to_tanh(graph_module):"),
        (functools.partial(relu_to_tanh), "relu_to_tanh", "def relu_to_tanh(graph_module):"),
        (decorated, "decorated", "def decorated(graph_module):"),
        (CallableObject(), "CallableObject", "class CallableObject:"),
    ],
)
def test_a_users_pass_round_a_single_transform(captured, candidate, name, line):
    edge = to_edge(exported())
    trace = captured(lambda: edge.transform([candidate]))
    assert trace.changed_by()[-2:] == ["transform", name]
    step = trace.step(name)
    assert trace.code(step["source"]) == line
    old, new = trace.node(step["before"], "relu"), trace.node(step["after"], "tanh")
    assert new["id"] == old["id"]
    assert "ATEN.tanh.default" in trace.code(new["made_at"])
    assert trace.code(new["source"]) == "return self.linear(x).relu()"

    (result,) = trace.steps[0]["example"]["results"]
    program = exported()
    torch.testing.assert_close(floats(trace, result), program.module()(*program.example_inputs[0]).flatten())


def test_passes_defined_late_called_directly_or_configured(captured):
    def work():
        class Late(ExportPass):
            def call(self, graph_module):
                find(graph_module, ATEN.relu.default).meta["colour"] = "red"
                return PassResult(graph_module, True)

        edge = to_edge(exported())
        Late().call(edge.exported_program().graph_module)
        edge.to_executorch(ExecutorchBackendConfig(passes=[relu_to_tanh]))

    trace = captured(work)
    assert trace.node(trace.step("Late")["after"], "relu")["extras"]["colour"] == "red"
    assert trace.parent_of("relu_to_tanh") == "to_executorch"
    assert len(trace.lanes) == 1


def test_a_decomposed_node_hands_its_id_to_its_result(captured):
    trace = captured(lambda: to_edge(exported()))
    step = trace.step("run_decompositions")
    linear = trace.node(step["before"], "aten::linear")
    assert trace.node(step["after"], "addmm")["id"] == linear["id"]
    assert trace.node(step["after"], "permute")["origins"] == [linear["id"]]


def test_edits_outside_any_pass_are_steps(captured):
    def work():
        edge = to_edge(exported())
        program = edge.exported_program()
        program.state_dict["linear.weight"].data.mul_(2)
        edge = edge.transform([ExportPass()])
        graph_module = edge.exported_program().graph_module
        find(graph_module, ATEN.relu.default).update_arg(0, find(graph_module, "p_linear_bias"))
        edge.transform([ExportPass()])

    trace = captured(work)
    weight, argument = (step for step in trace.steps if step["name"] == OUTSIDE)
    old, new = (floats(trace, trace.node(weight[side], "linear.weight")["constant"]) for side in ("before", "after"))
    assert torch.equal(new, old * 2)
    assert "update_arg" in trace.code(argument["source"])


@pytest.mark.parametrize("name", ["nudge", OUTSIDE])
def test_one_element_of_a_large_weight_edited_through_data(captured, name):
    def work():
        edge = to_edge(export(nn.Linear(2048, 1024, bias=False), (torch.ones(1, 2048),)))

        def nudge(graph_module):
            edge.exported_program().state_dict["weight"].data[0, 1] += 1
            return PassResult(graph_module, True)

        if name == OUTSIDE:
            nudge(None)
        edge.transform([ExportPass(), *[nudge] * (name != OUTSIDE), ExportPass()])

    trace = captured(work)
    old, new = (trace.node(trace.step(name)[side], "weight")["constant"] for side in ("before", "after"))
    assert floats(trace, new)[1] == floats(trace, old)[1] + 1


@pytest.mark.parametrize(
    ("edit", "field"),
    [
        (lambda meta: meta["val"].t_(), "val"),
        (lambda meta: meta["spec"].shape.reverse(), "spec"),
        (lambda meta: setattr(meta["spec"], "dim_order", (1, 0)), "spec"),
        (lambda meta: meta["notes"]["seen"].append(1), "extras"),
    ],
)
def test_an_edit_inside_a_meta_value(captured, edit, field):
    graph_module = SpecPropPass()(exported().graph_module).graph_module
    relu = find(graph_module, torch.ops.aten.relu.default)
    relu.meta["notes"] = {"seen": []}

    class Edits(ExportPass):
        def call(self, graph_module):
            edit(relu.meta)

    trace = captured(lambda: Edits()(graph_module))
    old, new = (trace.node(trace.step("Edits")[side], "relu") for side in ("before", "after"))
    assert old[field] != new[field]


def test_a_weight_that_a_pass_replaces(captured):
    def work():
        edge = to_edge(exported())

        def fold(graph_module):
            edge.exported_program().state_dict["linear.bias"] = nn.Parameter(torch.ones(3))
            return PassResult(graph_module, True)

        edge.transform([fold]).to_executorch()

    trace = captured(work)
    assert trace.tensor_bytes(trace.node(trace.step("fold")["after"], "linear.bias")["constant"]) == (
        torch.ones(3).numpy().tobytes()
    )
    assert OUTSIDE not in trace.names


def test_a_graph_compiled_twice_has_two_whole_lanes(captured):
    def work():
        program = exported()
        to_edge(program).to_executorch()
        edge = to_edge(program)
        copy.deepcopy(edge).transform([ReluToTanh()]).to_executorch()
        edge.to_executorch()

    trace = captured(work)
    assert [emission["methods"][0]["lane"] for emission in trace.json["emissions"]] == [0, 1, 2]
    tops = [[step["name"] for step in trace.steps if step["lane"] == i and "parent" not in step] for i in range(3)]
    assert tops[0] == tops[2] == ["export", "to_edge", "to_executorch"]
    assert tops[1] == ["export", "to_edge", "transform", "to_executorch"]


@pytest.mark.parametrize("through_transform", [False, True])
def test_a_pass_whose_result_is_dropped_keeps_its_edits(captured, through_transform):
    class EditsThenRetraces(ExportPass):
        def call(self, graph_module):
            return super().call(relu_to_tanh(graph_module).graph_module)

    def work():
        edge = to_edge(exported())
        if through_transform:
            edge.transform([EditsThenRetraces()])
        else:
            EditsThenRetraces()(edge.exported_program().graph_module)
        edge.to_executorch()

    trace = captured(work)
    lane = trace.json["emissions"][0]["methods"][0]["lane"]
    (step,) = (step for step in trace.steps if (step["name"], step["lane"]) == ("EditsThenRetraces", lane))
    assert trace.node(step["before"], "relu")["id"] == trace.node(step["after"], "tanh")["id"]
    assert OUTSIDE not in trace.names


def test_a_pass_that_raises_leaves_the_graph_as_it_stood(tmp_path):
    def halfway(graph_module):
        relu_to_tanh(graph_module)
        node = find(graph_module, ATEN.addmm.default)
        raise KeyError(node.name)

    with pytest.raises(Exception, match="halfway"), dimscope.capture(tmp_path / "failed.json"):
        to_edge(exported()).transform([halfway])
    trace = TraceJson(tmp_path / "failed.json")
    assert [step["name"] for step in trace.steps if "failure" in step] == ["halfway"]
    step = trace.step("halfway")
    assert step["failure"]["message"] == "KeyError: 'aten_addmm_default'"
    assert step["failure"]["node"] == trace.node(step["after"], "addmm")["id"]
    assert trace.code(step["failure"]["source"]) == "raise KeyError(node.name)"
    assert "recovered" not in step["failure"]
    assert trace.node(step["after"], "tanh")


def test_a_failure_that_its_caller_catches_is_recovered(captured):
    class Fails(ExportPass):
        def call(self, graph_module):
            raise ValueError

    def tries(graph_module):
        with pytest.raises(ValueError):
            Fails()(graph_module)
        return PassResult(graph_module, False)

    trace = captured(lambda: to_edge(exported()).transform([tries]))
    assert trace.step("Fails")["failure"]["recovered"]


def test_the_script_cannot_tell_that_its_model_was_run(captured, capsys):
    class Restless(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("calls", torch.zeros(1))

        def forward(self, x):
            print("called", random.random())
            return x.add_(self.calls.add_(1)) + torch.rand(3)

    def work():
        torch.manual_seed(0)
        random.seed(0)
        model, x = Restless(), torch.zeros(3)
        export(model, (x,))
        return model.calls.item(), x.tolist(), torch.rand(1).item(), random.random(), capsys.readouterr().out

    assert "results" in captured(work).steps[0]["example"]
    assert captured.result == work()


def test_a_model_that_writes_to_large_weights_is_run_on_copies_of_them(captured):
    class Growing(nn.Module):
        def __init__(self):
            super().__init__()
            values = torch.arange(256.0 * 128).view(256, 128)
            self.grown, self.equal = (nn.Parameter(values.clone().t()) for _ in range(2))

        def forward(self, x):
            if not torch.compiler.is_exporting():
                self.grown.data.mul_(2)
                self.equal.data.add_(1)
            return self.grown * x + self.equal

    model, x = Growing(), torch.ones(())
    trace = captured(lambda: export(model, (x,)))
    (result,) = trace.steps[0]["example"]["results"]
    assert torch.equal(floats(trace, result), Growing()(x).t().flatten())
    assert torch.equal(model.grown, Growing().grown)
    stored = trace.node(trace.steps[0]["after"], "grown")["constant"]
    assert torch.equal(floats(trace, stored), model.grown.t().flatten())


def test_a_call_of_a_stateful_model_gives_new_results(captured):
    class Counter(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", torch.zeros(1))

        def forward(self, x):
            return self.total.add_(x) * 2

    def work():
        model, x = Counter(), torch.ones(1)
        program = export(model, (x,))
        model(x)
        to_edge(program)

    trace = captured(work)
    assert OUTSIDE not in trace.names
    results = [floats(trace, trace.step(name)["example"]["results"][0]).item() for name in ("export", "(model called)")]
    assert results == [2, 4]


@pytest.mark.skipif(VERSION == "1.1.0", reason="that release has no ExportedProgramPassBase")
def test_a_pass_over_the_whole_program(captured):
    from executorch.exir.pass_base import ExportedProgramPassBase, ExportedProgramPassResult

    class Whole(ExportedProgramPassBase):
        def call(self, program):
            program.state_dict["linear.bias"] = nn.Parameter(torch.ones(3))
            return ExportedProgramPassResult(program, True)

    edge = to_edge(exported())
    trace = captured(lambda: edge.transform([Whole()]))
    assert floats(trace, trace.node(trace.step("Whole")["after"], "linear.bias")["constant"]).tolist() == [1, 1, 1]


def test_a_backend_that_compiles_all_its_partitions_at_once(captured):
    class AllAtOnce(BackendDetails):
        @staticmethod
        def preprocess(program, specs):
            raise NotImplementedError

        @classmethod
        def preprocess_multimethod(cls, programs, specs):
            ReluToTanh()(programs["forward"][0].graph_module)
            return {"forward": [PreprocessResult(b"blob")]}

    edge = to_edge(exported())
    trace = captured(lambda: edge.to_backend(AllNodePartitioner("AllAtOnce", [])))
    assert trace.lanes[trace.step("ReluToTanh")["lane"]]["kind"] == "partition"
    assert trace.step("AllNodePartitioner")["kind"] == "partitioner"
    delegate = trace.node(trace.step("to_backend")["after"], "executorch_call_delegate")
    assert trace.node(trace.step("to_backend")["before"], "relu")["id"] in delegate["origins"]


def test_no_weights(captured, tmp_path):
    trace = captured(lambda: to_edge(exported()).to_executorch(), weights=False)
    assert [path.name for path in tmp_path.iterdir()] == ["test.json"]
    assert "example" not in trace.steps[0]
    assert not any("offset" in row for row in trace.json["tensors"])
    assert list(trace.json["emissions"][0]["program"]) == ["execution_plan"]


@pytest.mark.parametrize("period", [1, 97])
def test_a_fault_in_a_hook_does_not_reach_the_compile(tmp_path, monkeypatch, period):
    calls, val_json = iter(range(10**6)), _snapshots.val_json
    monkeypatch.delenv("DIMSCOPE_STRICT", raising=False)
    monkeypatch.setattr(_snapshots, "val_json", lambda val: val_json(val) if next(calls) % period else 1 / 0)
    with dimscope.capture(tmp_path / "faulty.json"):
        program = compile_case(case("conv_clone_add"))
    assert program.buffer == (MODELS / f"conv_clone_add.et{VERSION}/model.pte").read_bytes()
    assert "ZeroDivisionError" in TraceJson(tmp_path / "faulty.json").notes[0]


@pytest.mark.parametrize("only_in_background", [False, True])
def test_a_full_disk_costs_only_the_weights(captured, tmp_path, monkeypatch, only_in_background):
    real_open = Path.open

    def open_on_full_disk(path, *args, **kwargs):
        is_spared = only_in_background and threading.current_thread() is threading.main_thread()
        if is_spared or ".data" not in path.name:
            return real_open(path, *args, **kwargs)
        return real_open(Path("/dev/full"), "wb")

    monkeypatch.setattr(Path, "open", open_on_full_disk)
    trace = captured(lambda: to_edge(exported()).to_executorch())
    assert trace.notes == ["the weights could not be stored: No space left on device"]
    assert "data" not in trace.json
    assert [path.name for path in tmp_path.iterdir()] == ["test.json"]


def test_a_weight_overwritten_during_the_export_is_stored_as_it_ends_up(captured, monkeypatch):
    model = nn.Linear(1024, 1024, bias=False)
    memory = model.weight.detach().numpy()
    original = memory.copy()
    is_overwritten, write_at = threading.Event(), DataFile._write_at

    def overwrite(*_):
        memory.fill(2)
        is_overwritten.set()

    def write_late(*args):
        assert is_overwritten.wait(60)
        write_at(*args)

    model.register_forward_pre_hook(overwrite)
    monkeypatch.setattr(DataFile, "_write_at", write_late)

    def work():
        program = export(model, (torch.ones(1, 1024),))
        memory[:] = original
        to_edge(program)

    trace = captured(work)
    exported_weight, restored_weight = (
        floats(trace, trace.node(graph, "weight")["constant"])
        for graph in (trace.step("export")["after"], trace.step("to_edge")["after"])
    )
    assert exported_weight.eq(2).all()
    assert restored_weight.equal(torch.from_numpy(original).flatten())


def test_a_graph_that_the_compiler_has_dropped_is_freed(captured):
    graphs = []

    def remember(graph_module):
        graphs.append(weakref.ref(graph_module.graph))
        return PassResult(graph_module, False)

    def work():
        edge = to_edge(exported()).transform([ExportPass(), remember, ExportPass()])
        gc.collect()
        return edge, graphs[0]()

    captured(work)
    assert captured.result[1] is None


def test_findings_and_assert_ok(tmp_path):
    with dimscope.capture(tmp_path / "healthy.json") as trace:
        edge = to_edge(exported())
        with pytest.raises(RuntimeError, match="after the `with` block"):
            trace.assert_ok()
    trace.assert_ok()

    with dimscope.capture(tmp_path / "broken.json") as trace:
        edge.transform([ExportPass(), ReluToTanh(), ExportPass()])
    worst = trace.findings[0]
    assert (worst.kind, worst.severity, worst["pass"]) == ("value-changed", "error", "ReluToTanh")
    with pytest.raises(AssertionError, match="ReluToTanh"):
        trace.assert_ok()


def test_assert_ok_raises_on_what_is_unchecked(tmp_path):
    with dimscope.capture(tmp_path / "bare.json", weights=False) as trace:
        to_edge(exported()).to_executorch()
    with pytest.raises(AssertionError, match="weights"):
        trace.assert_ok()
    with pytest.raises(AssertionError, match="weights"):
        trace.assert_ok(allow_unchecked=["script"])
    trace.assert_ok(allow_unchecked=["weights"])
