"""Compiles that try one of capture's hooks each. The argument names which."""

import sys

import torch
from executorch.exir import to_edge, to_edge_transform_and_lower
from executorch.exir.backend.backend_details import BackendDetails, PreprocessResult
from executorch.exir.backend.partitioner import DelegationSpec, Partitioner, PartitionResult
from executorch.exir.dialects._ops import ops
from executorch.exir.pass_base import ExportPass

torch.manual_seed(0)
INPUTS = (torch.randn(2, 8),)

library = torch.library.Library("mine", "DEF")
for name in ("ranked", "unknown", "dull"):
    library.define(f"{name}(Tensor x) -> Tensor")
    library.define(f"{name}.out(Tensor x, *, Tensor(a!) out) -> Tensor(a!)")
    library.impl(name, torch.empty_like, "Meta")
library.impl("ranked", lambda x: torch.from_numpy(x.detach().numpy().argsort().astype("float32")), "CPU")
library.impl("dull", lambda x: x * (2 if x.sum() > 0 else 3), "CPU")


class Net(torch.nn.Module):
    def __init__(self, last=torch.relu):
        super().__init__()
        self.layer, self.last = torch.nn.Linear(8, 8), last

    def forward(self, x):
        return self.last(self.layer(x).tanh()) + 1


class Swaps(ExportPass):
    old = new = None

    def call_operator(self, op, *rest):
        return super().call_operator(self.new if op == self.old else op, *rest)


class CheaperTanh(Swaps):
    old, new = ops.edge.aten.tanh.default, ops.edge.aten.sigmoid.default


class HidesRelu(Swaps):
    old, new = ops.edge.aten.relu.default, ops.edge.mine.unknown.default


class ShowsRelu(Swaps):
    old, new = HidesRelu.new, HidesRelu.old


def with_passes(model, *passes):
    to_edge(torch.export.export(model.eval(), INPUTS)).transform(list(passes)).to_executorch()


class Compiles:
    @staticmethod
    def preprocess(program, specs):
        CheaperTanh()(program.graph_module)
        return PreprocessResult(b"blob")


class MixedInBackend(Compiles, BackendDetails):
    pass


class AllAtOnceBackend(BackendDetails):
    @classmethod
    def preprocess_multimethod(cls, programs, specs):
        return {name: [Compiles.preprocess(one, None) for one in partitions] for name, partitions in programs.items()}


class TakesActivations(Partitioner):
    """Gives the sigmoid and the tanh a partition each."""

    def __init__(self, backend):
        self.backend = backend

    def partition(self, program):
        tags = {}
        for node in program.graph.nodes:
            if node.target in (ops.edge.aten.tanh.default, ops.edge.aten.sigmoid.default):
                node.meta["delegation_tag"] = node.name
                tags[node.name] = DelegationSpec(self.backend.__name__, [])
        return PartitionResult(program, tags)


def with_backend(backend):
    model = torch.nn.Sequential(torch.nn.Sigmoid(), Net()).eval()
    program = torch.export.export(model, INPUTS)
    to_edge_transform_and_lower(program, partitioner=[TakesActivations(backend)]).to_executorch()


def with_quantized_ends():
    import executorch.extension.pybindings.portable_lib  # noqa: F401
    import executorch.kernels.quantized  # noqa: F401
    from backend_flows import quantized
    from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as xq
    from executorch.exir.passes.quantize_io_pass import QuantizeInputs, QuantizeOutputs

    quantizer = xq.XNNPACKQuantizer().set_global(xq.get_symmetric_quantization_config())
    edge = to_edge(torch.export.export(quantized(torch.nn.Linear(8, 8).eval(), INPUTS, quantizer), INPUTS))
    edge.transform([QuantizeInputs(edge, [0]), QuantizeOutputs(edge, [0])]).to_executorch()


def with_shifted_table():
    """In 1.1.0 the table's entries are spread over -127 to 127, and not one to a code."""
    import backend_flows
    from executorch.backends.arm.quantizer import arm_quantizer as arm

    arm.narrow_config = lambda: arm.get_symmetric_quantization_config(act_qmin=-127)
    backend_flows.tosa(torch.nn.Tanh(), (torch.randn(8, 32),), "INT", "narrow_config")


def drop_tanh(method, program):
    for node in program.graph.find_nodes(op="call_function", target=torch.ops.aten.tanh.default):
        node.target = torch.ops.aten.sigmoid.default
    program.graph_module.recompile()
    return program


def with_recipe():
    from executorch.export import ExportRecipe, export

    export(Net().eval(), [INPUTS], ExportRecipe(aten_transform_passes=[drop_tanh]))


{
    "untraceable": lambda: with_passes(Net(torch.ops.mine.ranked)),
    "untraceable_after_fault": lambda: with_passes(Net(torch.ops.mine.ranked), CheaperTanh()),
    "branching": lambda: with_passes(Net(torch.ops.mine.dull)),
    "hidden_fault": lambda: with_passes(Net(), HidesRelu(), CheaperTanh(), ShowsRelu()),
    "mixin": lambda: with_backend(MixedInBackend),
    "multimethod": lambda: with_backend(AllAtOnceBackend),
    "quantized_ends": with_quantized_ends,
    "shifted_table": with_shifted_table,
    "recipe": with_recipe,
    "plain": lambda: with_passes(Net()),
}[sys.argv[1]]()
