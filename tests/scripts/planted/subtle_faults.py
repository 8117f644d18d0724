"""Faults that hide: behind a later rewrite, in quantization's noise, in another method, or at another size."""

from unittest import mock

import torch
from cases_features import quantized
from executorch.exir import to_edge
from executorch.exir.backend.backend_details import BackendDetails, PreprocessResult
from executorch.exir.backend.partitioner import DelegationSpec, Partitioner, PartitionResult
from executorch.exir.emit._emitter import _Emitter
from executorch.exir.pass_base import ExportPass
from executorch.exir.passes import MemoryPlanningPass, ToOutVarPass
from executorch.exir.passes.sym_shape_eval_pass import ConstraintBasedSymShapeEvalPass
from faults import (
    ChangeDim,
    Counting,
    LeaveChannelsLast,
    SwapInBranch,
    SwapOperands,
    WithoutSoftmax,
    swap_operands,
)
from harness import Compile, Edit, NameNodes, Retrace, edge, find, image, insert_after
from torch import nn
from torch._higher_order_ops.scan import scan
from torchao.quantization import Int8DynamicActivationIntxWeightConfig, quantize_
from torchao.quantization.granularity import PerGroup

# ---- A harmless pass rewrites the node that fails.


class SubtractByAdding(ExportPass):
    def call_operator(self, op, args, kwargs, meta):
        if op != edge.sub.Tensor:
            return super().call_operator(op, args, kwargs, meta)
        negated = super().call_operator(edge.neg.default, (args[1],), {}, meta)
        return super().call_operator(edge.add.Tensor, (args[0], negated), {}, meta)


class Difference(nn.Module):
    def forward(self, x, y):
        return (x.sin() - y.cos()).tanh()


def mixed_inputs():
    return Compile(Difference(), (image()[0].contiguous(memory_format=torch.channels_last), *image()))


# ---- An attention block, whose sizes give nothing away.


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.project, self.out = nn.LayerNorm(16), nn.Linear(16, 48), nn.Linear(32, 16)

    def forward(self, x):
        q, k, v = (part.view(2, 4, 4, 4).transpose(1, 2) for part in self.project(self.norm(x)).split(16, -1))
        weights = (q @ k.transpose(2, 3) / 2).softmax(-1)
        mixed = (weights @ v).transpose(1, 2).reshape(2, 4, 16)
        return self.out(torch.cat([mixed, x], -1))


def attention():
    return Compile(Attention(), (torch.randn(2, 4, 16),))


class DropSquarePermutes(ExportPass):
    def call_operator(self, op, args, kwargs, meta):
        is_idle = op == edge.permute_copy.default and args[0].data.shape == meta["val"].shape
        return args[0] if is_idle else super().call_operator(op, args, kwargs, meta)


class MergeGetitems(Edit):
    def edit(self, module):
        first, second, _ = find(module, "split_with_sizes_copy").users
        second.replace_all_uses_with(first)


class ReverseCat(Edit):
    def edit(self, module):
        node = find(module, "cat")
        node.update_arg(0, node.args[0][::-1])


class DropBias(Edit):
    def edit(self, module):
        node = find(module, "addmm")
        node.target, node.args = edge.mm.default, node.args[1:]


# ---- Quantized graphs.


class ShiftZeroPoint(Edit):
    def edit(self, module):
        node = find(module, "sigmoid").args[0]
        node.update_arg(2, node.args[2] + 3)


def eight_bit(model=None):
    compile_ = Compile(model or WithoutSoftmax())
    compile_.model = quantized(compile_.model, compile_.inputs)
    return compile_


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(64, 64)

    def forward(self, x):
        return self.linear(x) - x


def four_bit():
    model = Residual()
    quantize_(model, Int8DynamicActivationIntxWeightConfig(weight_dtype=torch.int4, weight_granularity=PerGroup(32)))
    return Compile(model, (torch.randn(3, 64),))


# ---- Operators that only graphs have.


class Sorting(nn.Module):
    def forward(self, x):
        values, indices = x.sort(1, descending=True)
        return (values - x).tanh(), indices


class Scanning(nn.Module):
    def forward(self, x):
        return scan(lambda total, row: (total - row, total.tanh()), x[0].sin(), x)


def without_program(compile_, *passes):
    compile_.edge(_check_ir_validity=False).transform([NameNodes(), *passes, Retrace()])


# ---- State, sizes and methods.


class DropWriteBack(ToOutVarPass):
    def call(self, module):
        copy = find(module, "copy_")
        copy.replace_all_uses_with(copy.args[1])
        module.graph.erase_node(copy)
        return super().call(module)


class Averaging(nn.Module):
    def forward(self, x):
        return x.sin().mean(0).tanh()


class DivideByExampleSize(Edit):
    def edit(self, module):
        node = find(module, "mean")
        node.target = edge.sum.dim_IntList
        insert_after(node, edge.div.Scalar, node.args[0].meta["val"].size(0).node.hint)


class UnderstateBound(ConstraintBasedSymShapeEvalPass):
    def call(self, module):
        result = super().call(module)
        find(module, "sin").meta["spec"].shape[0] = 1
        return result


class SpecialiseBatch(Edit):
    def edit(self, module):
        int(find(module, "tanh").meta["val"].shape[0])


class PlanPastTheArena(MemoryPlanningPass):
    def run(self, module, *args, **kwargs):
        result = super().run(module, *args, **kwargs)
        find(module, "sigmoid").meta["spec"].mem_offset = 1 << 20
        return result


class RepeatDim(ConstraintBasedSymShapeEvalPass):
    def call(self, module):
        result = super().call(module)
        find(module, "sigmoid").meta["spec"].dim_order = (0, 1, 1, 3)
        return result


def in_second_method(compile_, one_pass):
    methods = {"forward": compile_.export(), "compare": torch.export.export(Difference(), image() + image())}
    return to_edge(methods).transform({"compare": [one_pass]}).to_executorch()


# ---- A backend that we cannot run stands by.


class BystanderBackend(BackendDetails):
    @staticmethod
    def preprocess(program, compile_specs):
        return PreprocessResult(b"blob")


class DelegateTanh(Partitioner):
    def partition(self, program):
        find(program.graph_module, "tanh").meta["delegation_tag"] = "tanh"
        return PartitionResult(program, {"tanh": DelegationSpec(BystanderBackend.__name__, [])})


class TwoResults(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 4, 1)

    def forward(self, x):
        return self.conv(x).softmax(3), x.tanh()


def xnnpack_after_bystander(compile_):
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner

    return compile_.edge().to_backend(DelegateTanh()).to_backend(XnnpackPartitioner()).to_executorch()


def emitter_after_bystander(compile_):
    to_evalue = _Emitter._constant_to_evalue

    def with_another_dim(emitter, value, *args, **kwargs):
        return to_evalue(emitter, 2 if isinstance(value, int) and value == 3 else value, *args, **kwargs)

    with mock.patch.object(_Emitter, "_constant_to_evalue", with_another_dim):
        return compile_.edge().to_backend(DelegateTanh()).to_executorch()


CASES = {
    "layout_then_rewrite": lambda c: c.in_transform(LeaveChannelsLast(), SubtractByAdding()),
    "rewrite_of_mixed_inputs": lambda c: c.alone_in_transform(SubtractByAdding()),
    "square_permutes_dropped": lambda c: c.alone_in_transform(DropSquarePermutes()),
    "getitems_merged": lambda c: c.alone_in_transform(MergeGetitems()),
    "cat_reversed": lambda c: c.alone_in_transform(ReverseCat()),
    "bias_dropped": lambda c: c.alone_in_transform(DropBias()),
    "harmless_attention": lambda c: c.alone_in_transform(),
    "harmless_option": lambda c: c.configured_alone(memory_planning_pass=MemoryPlanningPass(alloc_graph_input=False)),
    "refusal_of_xnnpack": lambda c: c.before_xnnpack(),
    "zero_point_shifted": lambda c: without_program(c, ShiftZeroPoint()),
    "zero_point_disregarded": lambda c: c.before_xnnpack(ShiftZeroPoint()),
    "harmless_after_quantization": lambda c: c.before_xnnpack(SubtractByAdding()),
    "swap_after_four_bit_linear": lambda c: without_program(c, SwapOperands()),
    "swap_after_sort": lambda c: without_program(c, SwapOperands()),
    "swap_in_scan": lambda c: without_program(c, SwapInBranch()),
    "write_back_dropped": lambda c: c.configured_alone(to_out_var_pass=DropWriteBack()),
    "size_frozen": lambda c: c.with_dynamic_batch().in_config(DivideByExampleSize()),
    "bound_understated": lambda c: c.with_dynamic_batch().configured_alone(sym_shape_eval_pass=UnderstateBound()),
    "size_specialised": lambda c: c.with_dynamic_batch().in_transform(SpecialiseBatch()),
    "planned_past_the_arena": lambda c: c.configured(memory_planning_pass=PlanPastTheArena()),
    "dim_repeated_in_spec": lambda c: c.configured(sym_shape_eval_pass=RepeatDim()),
    "swap_in_second_method": lambda c: in_second_method(c, SwapOperands()),
    "fault_inside_undone_swap": lambda c: c.in_transform(SwapOperands(), ChangeDim(), swap_operands),
    "xnnpack_after_bystander": xnnpack_after_bystander,
    "emitter_after_bystander": emitter_after_bystander,
}

COMPILES = {
    "rewrite_of_mixed_inputs": mixed_inputs,
    "square_permutes_dropped": attention,
    "getitems_merged": attention,
    "cat_reversed": attention,
    "bias_dropped": attention,
    "harmless_attention": attention,
    "refusal_of_xnnpack": lambda: eight_bit(nn.Sequential(nn.Conv2d(3, 8, 1), nn.Mish())),
    "zero_point_shifted": eight_bit,
    "zero_point_disregarded": eight_bit,
    "harmless_after_quantization": eight_bit,
    "swap_after_four_bit_linear": four_bit,
    "swap_after_sort": lambda: Compile(Sorting()),
    "swap_in_scan": lambda: Compile(Scanning()),
    "write_back_dropped": lambda: Compile(Counting()),
    "size_frozen": lambda: Compile(Averaging()),
    "bound_understated": lambda: Compile(Averaging()),
    "xnnpack_after_bystander": lambda: Compile(TwoResults()),
    "emitter_after_bystander": lambda: Compile(TwoResults()),
}
