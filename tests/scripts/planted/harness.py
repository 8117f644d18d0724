"""A small model, harmless passes to hide a fault among, and the places in a compile where a pass can run."""

import torch
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge, to_edge_transform_and_lower
from executorch.exir.dialects._ops import ops
from executorch.exir.pass_base import ExportPass, PassResult
from torch import nn
from torch._dispatch.python import enable_python_dispatcher
from torch.fx.passes.infra.pass_base import PassBase
from torch.utils import _pytree as pytree

aten, edge = torch.ops.aten, ops.edge.aten
relayout = ops.edge.dim_order_ops._to_dim_order_copy.default
CHANNELS_LAST, CONTIGUOUS = [0, 2, 3, 1], [0, 1, 2, 3]


class Net(nn.Module):
    """Every dim of its images but the batch has size 4, so that no size gives a wrong permutation away."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Conv2d(3, 4, 3, padding=1), nn.Conv2d(4, 4, 3, padding=1)
        self.norm, self.head = nn.BatchNorm2d(4), nn.Linear(64, 5)
        nn.init.uniform_(self.norm.weight, 1, 3)
        nn.init.uniform_(self.norm.running_mean, -1, 1)

    def forward(self, x):
        y = self.norm(self.first(x)).relu()
        gate = self.second(y).sigmoid()
        mixed = (y - gate).softmax(3)
        return self.head(mixed.flatten(1) * 0.5).tanh()


def image():
    return (torch.randn(2, 3, 4, 4),)


def find(module, name):
    """The first call of the operator, in any dialect and overload."""
    calls = (node for node in module.graph.nodes if hasattr(node.target, "_schema"))
    return next(node for node in calls if node.target._schema.name.split("::")[1] == name)


def insert_after(node, target, *args, val=True, **kwargs):
    """Gives the node's users `target(node, ...)`. `val` is True to compute one, None for none, or the val itself."""
    with node.graph.inserting_after(node):
        new = node.graph.call_function(target, (node, *args), kwargs)
    node.replace_all_uses_with(new, lambda user: user is not new)
    if val is True:
        with enable_python_dispatcher():  # Without it, a dynamic size is fixed at the example's.
            val = target(*pytree.tree_map_only(torch.fx.Node, lambda source: source.meta["val"], new.args), **kwargs)
    if val is not None:
        new.meta["val"] = val
    return new


def done(module):
    module.recompile()
    return PassResult(module, True)


class Edit(PassBase):
    """A pass that edits the graph in place, and does not retrace it."""

    def call(self, module):
        self.edit(module)
        return done(module)


class Retrace(ExportPass):
    pass


class NameNodes(Edit):
    def edit(self, module):
        for node in module.graph.nodes:
            node.meta["label"] = node.name


class HalveByDividing(ExportPass):
    def call_operator(self, op, args, kwargs, meta):
        if op == edge.tanh.default:
            doubled = super().call_operator(edge.add.Tensor, (args[0], args[0]), {}, meta)
            args = (super().call_operator(edge.div.Scalar, (doubled, 2.0), {}, meta),)
        return super().call_operator(op, args, kwargs, meta)


class TurnAndTurnBack(Edit):
    def edit(self, module):
        turned = insert_after(find(module, "tanh"), edge.permute_copy.default, [1, 0])
        insert_after(turned, edge.permute_copy.default, [1, 0])


class ThereAndBack(Edit):
    def edit(self, module):
        there = insert_after(find(module, "convolution"), relayout, dim_order=CHANNELS_LAST)
        insert_after(there, relayout, dim_order=CONTIGUOUS)


def drop_dead_code(module):
    module.graph.eliminate_dead_code()
    return done(module)


def among_harmless(*passes):
    return [NameNodes(), ThereAndBack(), *passes, drop_dead_code, Retrace(), TurnAndTurnBack(), HalveByDividing()]


class Compile:
    """One compile, with a method for each place to put passes in. Each gives the program."""

    def __init__(self, model=None, inputs=None):
        self.model, self.inputs = (model or Net()).eval(), inputs or image()
        self.dynamic_shapes = None

    def with_dynamic_batch(self):
        self.dynamic_shapes = ({0: torch.export.Dim("batch", max=8)},)
        return self

    def export(self):
        return torch.export.export(self.model, self.inputs, dynamic_shapes=self.dynamic_shapes)

    def edge(self, **config):
        return to_edge(self.export(), compile_config=EdgeCompileConfig(**config))

    def in_transform(self, *passes):
        return self.edge().transform(among_harmless(*passes)).to_executorch()

    def alone_in_transform(self, *passes):
        """With no retrace before the verifier."""
        return self.edge().transform([NameNodes(), *passes, drop_dead_code]).transform([Retrace()]).to_executorch()

    def in_config(self, *passes):
        return self.edge().to_executorch(ExecutorchBackendConfig(passes=[NameNodes(), *passes, drop_dead_code]))

    def before_edge(self, one_pass):
        exported = self.export()
        one_pass(exported.graph_module)
        return to_edge(exported).transform(among_harmless()).to_executorch()

    def before_second_export(self, one_pass):
        module = self.export().module()
        one_pass(module)
        return to_edge(torch.export.export(module, self.inputs)).transform(among_harmless()).to_executorch()

    def between_stages(self, edit):
        manager = self.edge().transform([NameNodes()])
        edit(manager.exported_program())
        return manager.transform(among_harmless()).to_executorch()

    def with_weights(self, make_pass):
        manager = self.edge()
        return manager.transform(among_harmless(make_pass(manager.exported_program()))).to_executorch()

    def configured(self, **config):
        return self.edge().transform(among_harmless()).to_executorch(ExecutorchBackendConfig(**config))

    def configured_alone(self, **config):
        return self.edge().to_executorch(ExecutorchBackendConfig(**config))

    def before_xnnpack(self, *passes):
        from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner

        passes = [NameNodes(), *passes, Retrace()]
        return to_edge_transform_and_lower(self.export(), passes, [XnnpackPartitioner()]).to_executorch()
