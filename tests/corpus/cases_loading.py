"""Programs that compile, and that a runtime or XNNPACK itself may not load."""

from unittest import mock

import torch
import torch.nn.functional as F
from cases_features import quantized
from executorch.backends.xnnpack import xnnpack_preprocess
from executorch.backends.xnnpack.serialization.xnnpack_graph_schema import OutputMinMax, XNNDatatype
from executorch.exir._serialize._cord import Cord
from executorch.exir._serialize._flatbuffer_program import _program_to_flatbuffer
from torch import nn

DELEGATED = {"pte_only": True, "xnnpack": True}


class Call(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def delegated(function, *sizes, dtype=torch.float32):
    return lambda: (Call(function), tuple((torch.randn(one) * 3).to(dtype) for one in sizes), DELEGATED)


def layers(make, sizes, dtype=torch.float32):
    return lambda: (nn.Sequential(*make()).to(dtype).eval(), (torch.randn(sizes).to(dtype),), DELEGATED)


def int8(make_model, make_inputs):
    def build():
        import executorch.kernels.quantized  # noqa: F401

        inputs = make_inputs()
        return quantized(make_model().eval(), inputs, False, False), inputs, DELEGATED | {"tolerance": 0.05}

    return build


def dead_layer(layer):
    """Its output is all zero, so its scale is the least that the quantizer gives."""
    layer.bias.data.fill_(-1e7)
    return nn.Sequential(layer, nn.ReLU())


def with_blob(build, *, graph=lambda graph: None, data=lambda data: data):
    """Has the backend write another graph, or other bytes, as a faulty one might."""
    serialize = xnnpack_preprocess.serialize_xnnpack_binary

    def edited(xnn_graph, *rest):
        graph(xnn_graph)
        return data(bytes(serialize(xnn_graph, *rest)))

    def patched():
        model, inputs, options = build()
        return model, inputs, options | {"context": mock.patch.object(xnnpack_preprocess, "serialize_xnnpack_binary", edited)}

    return patched


def overwrite(offset, new):
    return lambda data: data[:offset] + new + data[offset + len(new) :]


def set_field(pick, **fields):
    return lambda graph: vars(pick(graph)).update(fields)


def last_node(graph):
    return graph.xnodes[-1].xnode_union


def output_of(graph):
    return graph.xvalues[last_node(graph).output_id].xvalue_union


def quantized_value(graph):
    return next(value.xvalue_union for value in graph.xvalues if hasattr(value.xvalue_union, "quant_params"))


def inline_constants():
    """A program as releases before 0.7 could write it."""

    def serialize(emitter_output, *_args, **_kwargs):
        return Cord(_program_to_flatbuffer(emitter_output.program).data), {}

    context = mock.patch("executorch.exir.program._program.serialize_for_executorch", serialize)
    return nn.Linear(4, 4), (torch.randn(2, 4),), {"pte_only": True, "context": context}


IMAGE = (1, 4, 6, 6)
LINEAR = layers(lambda: (nn.Linear(8, 8),), (2, 8))
INT8_LINEAR = int8(lambda: nn.Linear(8, 8), lambda: (torch.randn(2, 8),))
INT32 = XNNDatatype.xnn_datatype_int32

CASES = {
    "constant_buffer": inline_constants,
    "xnn_gelu_tanh": layers(lambda: (nn.Linear(8, 8), nn.GELU(approximate="tanh")), (2, 8)),
    "xnn_sine": delegated(lambda x: x.sin() + x, (2, 8)),
    "xnn_cosine": delegated(lambda x: x.cos() + x, (2, 8)),
    "xnn_conv_prelu": layers(lambda: (nn.Conv2d(4, 8, 3), nn.PReLU(8)), IMAGE),
    "xnn_prelu": layers(lambda: (nn.PReLU(4),), IMAGE),
    "xnn_constant_operand": delegated(lambda x: x * torch.tensor([1.0, 2.0, 3.0]) + 2, (2, 3)),
    "xnn_pool_of_one": delegated(lambda x: F.max_pool2d(x, 1), IMAGE),
    "xnn_average_of_one": delegated(lambda x: F.avg_pool2d(x, 1, count_include_pad=False), IMAGE),
    "xnn_clamp_crossed": delegated(lambda x: x.clamp(1, -1), (2, 8)),
    "xnn_dilated_transposed": layers(lambda: (nn.ConvTranspose2d(4, 4, 2, 1, 0, 1, dilation=2),), IMAGE),
    "xnn_int8_dead_linear": int8(lambda: dead_layer(nn.Linear(8, 8)), lambda: (torch.randn(2, 8) * 1e4,)),
    "xnn_int8_dead_conv": int8(lambda: dead_layer(nn.Conv2d(4, 4, 3)), lambda: (torch.randn(IMAGE) * 1e4,)),
    "xnn_int8_uneven_add": int8(lambda: Call(torch.add), lambda: (torch.randn(2, 8) * 1e4, torch.randn(2, 8) * 1e-2)),
    "xnn_no_header": with_blob(LINEAR, data=overwrite(4, b"????")),
    "xnn_other_version": with_blob(LINEAR, data=overwrite(36, b"XN99")),
    "xnn_graph_past_the_blob": with_blob(LINEAR, data=overwrite(14, b"\xff\xff\xff\x0f")),
    "xnn_damaged_graph": with_blob(LINEAR, data=overwrite(32, b"\xf0\xff\xff\x0f")),
    "xnn_dangling_id": with_blob(LINEAR, graph=set_field(last_node, filter_id=77)),
    "xnn_int32_result": with_blob(LINEAR, graph=set_field(output_of, datatype=INT32)),
    "xnn_int32_sum": with_blob(delegated(torch.add, (2, 8), (2, 8)), graph=set_field(output_of, datatype=INT32)),
    "xnn_half_result": with_blob(LINEAR, graph=set_field(output_of, datatype=XNNDatatype.xnn_datatype_fp16)),
    "xnn_rank_7": with_blob(LINEAR, graph=set_field(output_of, num_dims=7, dims=[1] * 5 + [2, 8])),
    "xnn_crossed_range": with_blob(LINEAR, graph=set_field(lambda graph: graph.xnodes[-1], output_min_max=OutputMinMax(1, -1))),
    "xnn_zero_scale": with_blob(INT8_LINEAR, graph=set_field(lambda graph: quantized_value(graph).quant_params, scale=0.0)),
    "xnn_zero_point_too_large": with_blob(INT8_LINEAR, graph=set_field(lambda graph: quantized_value(graph).quant_params, zero_point=200)),
    "xnn_zero_stride": with_blob(
        layers(lambda: (nn.MaxPool2d(2),), IMAGE), graph=set_field(lambda graph: graph.xnodes[1].xnode_union, stride_width=0)
    ),
}
