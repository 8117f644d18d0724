"""Passes with typical mistakes, and the compiles that they are planted in."""

import torch
from cases_features import quantized
from executorch.exir.backend.backend_details import BackendDetails, PreprocessResult
from executorch.exir.backend.canonical_partitioners.all_node_partitioner import AllNodePartitioner
from executorch.exir.pass_base import ExportPass
from executorch.exir.passes import MemoryPlanningPass, ToOutVarPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from executorch.exir.passes.sym_shape_eval_pass import ConstraintBasedSymShapeEvalPass
from harness import (
    CHANNELS_LAST,
    CONTIGUOUS,
    Compile,
    Edit,
    NameNodes,
    Net,
    aten,
    done,
    drop_dead_code,
    edge,
    find,
    insert_after,
    relayout,
)
from torch import nn

# ---- Layouts.


class LeaveChannelsLast(Edit):
    def edit(self, module):
        insert_after(find(module, "relu").args[0], relayout, dim_order=CHANNELS_LAST)


class LeaveChannelsLastRetracing(ExportPass):
    def call_operator(self, op, args, kwargs, meta):
        result = super().call_operator(op, args, kwargs, meta)
        if op != edge.sigmoid.default:
            return result
        return super().call_operator(relayout, (result,), {"dim_order": CHANNELS_LAST}, meta)


class HideChannelsLast(Edit):
    def edit(self, module):
        node = find(module, "relu")
        insert_after(node, relayout, dim_order=CHANNELS_LAST, val=node.meta["val"])


class CloneToChannelsLast(Edit):
    def edit(self, module):
        insert_after(find(module, "relu"), aten.clone.default, memory_format=torch.channels_last)


class SkipTheWayBack(Edit):
    def edit(self, module):
        back = next(node for node in module.graph.nodes if node.kwargs.get("dim_order") == CONTIGUOUS)
        back.replace_all_uses_with(back.args[0])


class MakeOneContiguous(Edit):
    def edit(self, module):
        insert_after(find(module, "sigmoid"), relayout, dim_order=CONTIGUOUS)


class RelabelInput(Edit):
    def edit(self, module):
        node = find(module, "convolution").args[0]
        node.meta["val"] = node.meta["val"].contiguous(memory_format=torch.channels_last)


class LeaveChannelsLastBeforeView(Edit):
    def edit(self, module):
        insert_after(find(module, "_softmax"), relayout, dim_order=CHANNELS_LAST)


class RelayWeight(Edit):
    def __init__(self, program):
        self.state = program.state_dict

    def edit(self, module):
        self.state["second.weight"] = nn.Parameter(self.state["second.weight"].to(memory_format=torch.channels_last))
        node = next(node for node in module.graph.nodes if node.name == "p_second_weight")
        node.meta["val"] = node.meta["val"].to(memory_format=torch.channels_last)


class Gated(nn.Module):
    def forward(self, x):
        return x.sigmoid() * x.tanh()


# ---- Vals and specs.


class DropVal(Edit):
    def edit(self, module):
        del find(module, "sigmoid").meta["val"]


class InsertWithoutVal(Edit):
    def edit(self, module):
        insert_after(find(module, "relu"), edge.relu.default, val=None)


class DropInputVal(Edit):
    def edit(self, module):
        del find(module, "convolution").args[0].meta["val"]


class EditWeightVal(Edit):
    def edit(self, module):
        weight = find(module, "convolution").args[1]
        weight.meta["val"] = weight.meta["val"].half()


class CopyVal(Edit):
    def edit(self, module):
        find(module, "sigmoid").meta["val"] = find(module, "tanh").meta["val"]


class EditValLayout(Edit):
    def edit(self, module):
        node = find(module, "sigmoid")
        node.meta["val"] = node.meta["val"].contiguous(memory_format=torch.channels_last)


class EditValDtype(Edit):
    def edit(self, module):
        node = find(module, "sigmoid")
        node.meta["val"] = node.meta["val"].to(torch.int32)


class EditConvVal(Edit):
    def edit(self, module):
        node = find(module, "conv2d")
        node.meta["val"] = node.meta["val"].half()


class EditSpec(ConstraintBasedSymShapeEvalPass):
    def call(self, module):
        result = super().call(module)
        find(module, "sigmoid").meta["spec"].dim_order = tuple(CHANNELS_LAST)
        return result


class EditSpecSizes(ToOutVarPass):
    def call(self, module):
        find(module, "sigmoid").meta["spec"].shape = [2, 4, 2, 8]
        return super().call(module)


class DropSpec(ConstraintBasedSymShapeEvalPass):
    def call(self, module):
        result = super().call(module)
        del find(module, "sigmoid").meta["spec"]
        return result


class ShareBytes(MemoryPlanningPass):
    def run(self, module, *args, **kwargs):
        result = super().run(module, *args, **kwargs)
        find(module, "sigmoid").meta["spec"].mem_offset = find(module, "relu").meta["spec"].mem_offset
        return result


class ShareSpec(ConstraintBasedSymShapeEvalPass):
    def call(self, module):
        find(module, "sigmoid").meta["spec"] = find(module, "relu").meta["spec"]
        return super().call(module)


# ---- Values.


class SwapOperands(Edit):
    def edit(self, module):
        node = find(module, "sub")
        node.args = node.args[::-1]


def swap_operands(module):
    node = find(module, "sub")
    node.args = node.args[::-1]
    return done(module)


class UndoPermuteWrongly(ExportPass):
    def call_operator(self, op, args, kwargs, meta):
        if op != edge.relu.default:
            return super().call_operator(op, args, kwargs, meta)
        turned = super().call_operator(edge.permute_copy.default, (args[0], [0, 2, 3, 1]), {}, meta)
        result = super().call_operator(op, (turned,), kwargs, meta)
        return super().call_operator(edge.permute_copy.default, (result, [0, 3, 2, 1]), {}, meta)


class ChangeDim(Edit):
    def edit(self, module):
        find(module, "_softmax").update_arg(1, 2)


class ChangeOperator(ExportPass):
    def call_operator(self, op, args, kwargs, meta):
        return super().call_operator(edge.cos.default if op == edge.sigmoid.default else op, args, kwargs, meta)


class ChangeEpsilon(Edit):
    def edit(self, module):
        find(module, "_native_batch_norm_legit_no_training").update_arg(6, 0.1)


class AddWrongConstant(Edit):
    def edit(self, module):
        node = find(module, "sigmoid")
        module.register_buffer("offset", torch.arange(4.0))
        with module.graph.inserting_before(node):
            offset = module.graph.get_attr("offset")
        offset.meta["val"] = node.meta["val"].fake_mode.from_tensor(module.offset, static_shapes=True)
        insert_after(node, edge.add.Tensor, offset)


class DropRelu(Edit):
    def edit(self, module):
        node = find(module, "relu")
        node.replace_all_uses_with(node.args[0])
        module.graph.erase_node(node)


class ClampRelu(Edit):
    def edit(self, module):
        insert_after(find(module, "relu"), edge.hardtanh.default, 0.0, 0.5)


class FoldNorm(Edit):
    def __init__(self, program):
        self.program = program

    def spread(self, scale):
        return scale.view(-1, 1, 1, 1)

    def edit(self, module):
        state = self.program.state_dict
        scale = state["norm.weight"] / (state["norm.running_var"] + 1e-5).sqrt()
        state["first.weight"] = nn.Parameter(state["first.weight"] * self.spread(scale))
        state["first.bias"] = nn.Parameter((state["first.bias"] - state["norm.running_mean"]) * scale)
        norm = find(module, "_native_batch_norm_legit_no_training")
        next(iter(norm.users)).replace_all_uses_with(norm.args[0])


class FoldNormWrongly(FoldNorm):
    def spread(self, scale):
        return scale.flip(0).view(-1, 1, 1, 1)


class TransposeWeightInPlace(Edit):
    def __init__(self, program):
        self.weight = program.state_dict["second.weight"]

    def edit(self, module):
        self.weight.data.copy_(self.weight.data.transpose(2, 3).clone())


def rescale_weight(program):
    program.state_dict["head.weight"] = nn.Parameter(program.state_dict["head.weight"] * 2)


class Branching(nn.Module):
    def forward(self, x):
        return torch.cond(x.sum() > -100, lambda t: t.sin() - t, lambda t: t.cos(), (x,)).tanh()


class SwapInBranch(Edit):
    def edit(self, module):
        swap_operands(next(branch for branch in module.children() if "sub" in branch.code))


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(2, 3, 4, 4))

    def forward(self, x):
        self.total.copy_(self.total - x)
        return x.tanh()


torch.library.define("planted::halve", "(Tensor x) -> Tensor")
torch.library.impl("planted::halve", "CompositeExplicitAutograd", lambda x: x / 2)


class WithCustomOperator(Net):
    def forward(self, x):
        return torch.ops.planted.halve(super().forward(x))


class HideInCustomOperator(Edit):
    def edit(self, module):
        insert_after(find(module, "sigmoid"), torch.ops.planted.halve.default)


class WrapInCustomOperator(Edit):
    def edit(self, module):
        halved = insert_after(find(module, "tanh"), torch.ops.planted.halve.default)
        insert_after(halved, edge.mul.Scalar, 2.0)


class ExpandCustomOperator(Edit):
    def edit(self, module):
        node = find(module, "halve")
        node.target, node.args = edge.mul.Scalar, (node.args[0], 0.5)


class WithoutSoftmax(Net):
    def forward(self, x):
        y = self.first(x).relu()
        return (y - self.second(y).sigmoid()).tanh()


class Pair(nn.Module):
    def forward(self, x):
        return x.sin(), x.cos()


class SwapOutputs(Edit):
    def edit(self, module):
        output = module.graph.output_node()
        output.args = (output.args[0][::-1],)


class ShiftIndices(Edit):
    def edit(self, module):
        lookup = find(module, "embedding")
        insert_after(lookup.args[1], edge.add.Scalar, 100)


class BackendWithFault(BackendDetails):
    @staticmethod
    def preprocess(program, compile_specs):
        for one_pass in (NameNodes(), SwapOperands(), drop_dead_code):
            one_pass(program.graph_module)
        return PreprocessResult(b"blob")


def delegate_all(compile_):
    partitioner = AllNodePartitioner(BackendWithFault.__name__, [])
    return compile_.edge().to_backend(partitioner).to_executorch()


def after_quantization(compile_, *passes):
    compile_.model = quantized(compile_.model, compile_.inputs)
    return compile_.before_xnnpack(*passes)


# ---- Compiles that stop.


class Raise(ExportPass):
    def call_operator(self, op, args, kwargs, meta):
        if op == edge.sigmoid.default:
            raise NotImplementedError("sigmoid is not handled")
        return super().call_operator(op, args, kwargs, meta)


class EraseUsedNode(Edit):
    def edit(self, module):
        module.graph.erase_node(find(module, "relu"))


class BreakShapes(Edit):
    def edit(self, module):
        node = find(module, "sigmoid")
        insert_after(node, edge.view_copy.default, [2, 4, 2, 8], val=node.meta["val"])


class LeaveIntegers(ExportPass):
    def call_operator(self, op, args, kwargs, meta):
        result = super().call_operator(op, args, kwargs, meta)
        if op != edge._softmax.default:
            return result
        return super().call_operator(relayout, (result,), {"dtype": torch.int32}, meta)


class MoveBeforeItsInput(Edit):
    def edit(self, module):
        find(module, "relu").prepend(find(module, "sigmoid"))


class UseOperatorWithoutKernel(Edit):
    def edit(self, module):
        find(module, "sigmoid").target = edge.erfinv.default


class UseOperatorWithoutOutVariant(Edit):
    def edit(self, module):
        insert_after(find(module, "sigmoid"), torch.ops.planted.halve.default)


# ---- The next steps that findings give.


class InsertAndRetrace(InsertWithoutVal):
    def call(self, module):
        self.edit(module)
        return ExportPass()(module)


class Accumulating(Counting):
    def __init__(self):
        super().__init__()
        self.total += 1

    def forward(self, x):
        return self.total.add_(x).tanh()


def relabelled_single_channel():
    image = torch.empty(1, 1, 4, 4, memory_format=torch.channels_last).normal_()
    return Compile(nn.Conv2d(1, 2, 2), (image.clone(memory_format=torch.contiguous_format),))


def channels_last_gate():
    return Compile(Gated(), (torch.randn(2, 4, 4, 4).contiguous(memory_format=torch.channels_last),))


CASES = {
    "harmless": lambda c: c.in_transform(),
    "fault_of_xnnpack": lambda c: c.before_xnnpack(),
    "harmless_fold": lambda c: c.with_weights(FoldNorm),
    "harmless_swap_undone": lambda c: c.in_transform(SwapOperands(), swap_operands),
    "remedy_retrace": lambda c: c.alone_in_transform(InsertAndRetrace()),
    "remedy_relabel": lambda c: c.in_config(),
    "remedy_initialize": lambda c: c.in_config(InitializedMutableBufferPass(["b_total"])),
    "layout_in_transform": lambda c: c.in_transform(LeaveChannelsLast()),
    "layout_in_retracing_pass": lambda c: c.in_transform(LeaveChannelsLastRetracing()),
    "layout_in_config": lambda c: c.in_config(LeaveChannelsLast()),
    "layout_under_copied_val": lambda c: c.in_transform(HideChannelsLast()),
    "layout_before_edge": lambda c: c.before_edge(CloneToChannelsLast()),
    "layout_by_rewiring": lambda c: c.in_transform(SkipTheWayBack()),
    "layout_of_input": lambda c: c.in_config(RelabelInput()),
    "layout_lost": lambda c: c.in_config(MakeOneContiguous()),
    "val_dropped": lambda c: c.alone_in_transform(DropVal()),
    "val_dropped_and_repaired": lambda c: c.in_config(DropVal()),
    "val_never_set": lambda c: c.alone_in_transform(InsertWithoutVal()),
    "val_copied": lambda c: c.in_transform(CopyVal()),
    "val_layout_edited": lambda c: c.in_transform(EditValLayout()),
    "val_dtype_edited": lambda c: c.alone_in_transform(EditValDtype()),
    "val_edited_before_edge": lambda c: c.before_edge(EditConvVal()),
    "spec_order_edited": lambda c: c.configured(sym_shape_eval_pass=EditSpec()),
    "spec_sizes_edited": lambda c: c.configured(to_out_var_pass=EditSpecSizes()),
    "spec_dropped": lambda c: c.configured(sym_shape_eval_pass=DropSpec()),
    "memory_shared": lambda c: c.configured(memory_planning_pass=ShareBytes()),
    "swap_in_transform": lambda c: c.in_transform(SwapOperands()),
    "swap_by_function": lambda c: c.in_config(swap_operands),
    "swap_before_edge": lambda c: c.before_edge(SwapOperands()),
    "swap_before_second_export": lambda c: c.before_second_export(SwapOperands()),
    "swap_outside_any_pass": lambda c: c.between_stages(lambda program: swap_operands(program.graph_module)),
    "swap_before_xnnpack": lambda c: c.before_xnnpack(SwapOperands()),
    "swap_in_branch": lambda c: c.in_config(SwapInBranch()),
    "swap_in_buffer_update": lambda c: c.in_config(SwapOperands()),
    "swap_before_custom_operator": lambda c: c.in_config(SwapOperands(), ExpandCustomOperator()),
    "fault_unseen_on_example": lambda c: c.in_config(DropRelu()),
    "permute_undone_wrongly": lambda c: c.in_transform(UndoPermuteWrongly()),
    "dim_changed": lambda c: c.in_transform(ChangeDim()),
    "operator_changed": lambda c: c.in_transform(ChangeOperator()),
    "epsilon_changed": lambda c: c.in_transform(ChangeEpsilon()),
    "node_dropped": lambda c: c.in_transform(DropRelu()),
    "node_inserted": lambda c: c.in_transform(ClampRelu()),
    "weight_folded_wrongly": lambda c: c.with_weights(FoldNormWrongly),
    "weight_edited_in_place": lambda c: c.with_weights(TransposeWeightInPlace),
    "weight_edited_outside_any_pass": lambda c: c.between_stages(rescale_weight),
    "outputs_swapped": lambda c: c.in_config(SwapOutputs()),
    "index_out_of_range": lambda c: c.in_config(ShiftIndices()),
    "swap_inside_backend": delegate_all,
    "swap_after_quantization": lambda c: after_quantization(c, SwapOperands()),
    "spec_shared": lambda c: c.configured(sym_shape_eval_pass=ShareSpec()),
    "layout_before_view": lambda c: c.in_transform(LeaveChannelsLastBeforeView()),
    "fault_among_unknown_operators": lambda c: c.in_config(WrapInCustomOperator(), ChangeDim(), ExpandCustomOperator()),
    "layout_of_weight": lambda c: c.with_weights(RelayWeight),
    "val_of_input_dropped": lambda c: c.in_transform(DropInputVal()),
    "val_of_weight_edited": lambda c: c.in_transform(EditWeightVal()),
    "constant_added": lambda c: c.in_transform(AddWrongConstant()),
    "dtype_left_changed": lambda c: c.in_transform(LeaveIntegers()),
    "swap_with_dynamic_batch": lambda c: c.with_dynamic_batch().in_transform(SwapOperands()),
    "two_faults": lambda c: c.in_transform(SwapOperands(), ChangeDim()),
    "fault_in_unknown_operator": lambda c: c.in_config(HideInCustomOperator(), ExpandCustomOperator()),
    "pass_raises": lambda c: c.in_transform(Raise()),
    "pass_misuses_fx": lambda c: c.in_transform(EraseUsedNode()),
    "shapes_broken": lambda c: c.in_transform(BreakShapes()),
    "order_broken": lambda c: c.in_transform(MoveBeforeItsInput()),
    "operator_without_kernel": lambda c: c.in_config(UseOperatorWithoutKernel()),
    "operator_without_out_variant": lambda c: c.in_config(UseOperatorWithoutOutVariant()),
}

# The cases that need another model than Net.
COMPILES = {
    "remedy_relabel": relabelled_single_channel,
    "remedy_initialize": lambda: Compile(Accumulating()),
    "layout_lost": channels_last_gate,
    "outputs_swapped": lambda: Compile(Pair()),
    # XNNPACK takes this softmax over the last dim of the convolution's NHWC result.
    "fault_of_xnnpack": lambda: Compile(nn.Sequential(nn.Conv2d(3, 4, 1), nn.Softmax(3))),
    "swap_before_xnnpack": lambda: Compile(WithoutSoftmax()),
    "swap_after_quantization": lambda: Compile(WithoutSoftmax()),
    "index_out_of_range": lambda: Compile(nn.Embedding(8, 4), (torch.tensor([1, 5]),)),
    "swap_in_branch": lambda: Compile(Branching()),
    "swap_in_buffer_update": lambda: Compile(Counting()),
    "swap_before_custom_operator": lambda: Compile(WithCustomOperator()),
    "fault_unseen_on_example": lambda: Compile(nn.Sequential(nn.ReLU(), nn.Tanh()), (torch.ones(2, 3),)),
}
